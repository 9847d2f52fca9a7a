"""Who may ask what, and what bad requests are told."""

import http.client
import json
import re
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest
import requests
from sqlalchemy import func, select

from detectllm.db import Submission, Token
from detectllm.services import tokens
from detectllm.text.limits import MAX_CHARACTERS
from tests.service.documents import NOTE
from tests.service.stack import PATIENCE, Client
from web.app import create_app
from web.bodies import MAX_TEXT_BYTES

JSON = {"Content-Type": "application/json"}
FILE = ("note.txt", NOTE)


def raw(body, headers=JSON):
    return {"data": body, "headers": headers}


BAD = {
    "no body": ({}, 415, "application/json"),
    "plain text": (raw(NOTE, {"Content-Type": "text/plain"}), 415, "application/json"),
    "empty JSON body": (raw(b""), 400, "Invalid JSON"),
    "cut JSON": (raw(b'{"text": "a'), 400, "Invalid JSON"),
    "deep JSON": (raw(b'{"text":' + b"[" * 100_000), 400, "recursion"),
    "not UTF-8": (raw(b'{"text": "\xff"}'), 400, "Invalid JSON"),
    "lone surrogate": (raw(rb'{"text": "a \ud800 b"}'), 400, "Invalid JSON"),
    "a list": ({"json": [NOTE]}, 422, "object"),
    "no text": ({"json": {}}, 422, "empty"),
    "blank text": ({"json": {"text": " \n"}}, 422, "empty"),
    "a number": ({"json": {"text": 5}}, 422, "text"),
    "NUL in text": ({"json": {"text": "a\0"}}, 422, "NUL"),
    "NUL in a form": ({"data": {"text": NOTE, "author": "a\0"}}, 422, "NUL"),
    "unknown field": ({"json": {"text": NOTE, "promt": "x"}}, 422, "promt"),
    "long label": ({"json": {"text": NOTE, "course": "x" * 256}}, 413, "course"),
    "long text": ({"json": {"text": "x" * (MAX_CHARACTERS + 1)}}, 413, "2500000"),
    "empty file": ({"files": {"file": ("a.txt", "")}}, 422, "empty"),
    "misnamed file": ({"files": {"upload": FILE}}, 422, "`file`"),
    "file as a field": ({"data": {"file": NOTE}}, 422, "`file`"),
    "repeated field": ({"data": [("text", NOTE)] * 2}, 422, "more than once"),
    "1,001 files": ({"files": [("file", FILE)] * 1001}, 413, "1,000 files"),
    "2,000 files": ({"files": [("file", FILE)] * 2000}, 413, "1,000 files"),
    "cut form": (
        raw(b"--x\r\nCont", {"Content-Type": "multipart/form-data; boundary=x"}),
        400,
        "form",
    ),
}


def stored(stack):
    with stack.context.transaction() as session:
        return session.scalar(select(func.count(Submission.id)))


@pytest.mark.parametrize(("options", "status", "cause"), BAD.values(), ids=BAD)
def test_a_bad_request_is_told_why(stack, api, options, status, cause):
    before = stored(stack)
    response = api.request("POST", **options)
    assert response.status_code == status
    assert cause in response.json()["message"]
    assert stored(stack) == before


@pytest.mark.parametrize("kind", ["application/json", "multipart/form-data; boundary=x"])
def test_an_oversized_body_is_refused_unread(stack, api, kind):
    connection = http.client.HTTPConnection(stack.url.removeprefix("http://"), timeout=PATIENCE)
    headers = api.headers | {"Content-Type": kind, "Content-Length": str(2**30)}
    connection.request("POST", "/api/v1/submissions", headers=headers)
    response = connection.getresponse()
    assert (response.status, json.load(response)["error"]) == (413, "too_large")
    connection.close()


def test_an_oversized_body_of_unstated_length_is_refused(api):
    response = api.request("POST", **raw(iter([b'{"text": "', b"x" * MAX_TEXT_BYTES, b'"}'])))
    assert (response.status_code, response.json()["error"]) == (413, "too_large")


def test_a_large_pasted_form_field_is_accepted(api):
    text = "é" * 600_000
    id = api.submit([FILE], text=text)
    assert api.finished(id, include="text")["documents"][0]["text"] == text


@pytest.mark.parametrize("query", ["include=x", "limit=-1", f"offset={2**64}", "page=2"])
def test_a_bad_query_is_told_why(api, query):
    response = api.request("GET", f"/{uuid4()}?{query}")
    assert response.status_code == 422
    assert response.json()["message"].startswith(query.partition("=")[0])


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer wrong", "Bearer é", "Basic YTpi"])
def test_a_token_is_required(api, header):
    response = api.request("POST", json={"text": NOTE}, headers={"Authorization": header})
    assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")


def test_a_token_sees_only_its_own_until_it_is_revoked(stack, api):
    secret = tokens.create(stack.context, "other")
    other = Client(stack.url, secret)
    mine, theirs = (each.submit(text=NOTE, external_id="shared") for each in (api, other))
    assert mine != theirs
    assert other.request("GET", f"/{mine}").status_code == 404
    assert other.request("POST", f"/{mine}/retry").status_code == 404

    token = tokens.authenticate(stack.context, secret)
    assert secret not in {getattr(token, column.key) for column in Token.__table__.columns}
    tokens.revoke(stack.context, token.id)
    assert other.request("GET", f"/{theirs}").status_code == 401


def test_an_external_id_tells_a_repeat_from_a_new_attempt(api):
    with ThreadPoolExecutor(6) as pool:
        [first] = set(pool.map(lambda _: api.submit(text=NOTE, external_id=77), range(6)))
    second = api.submit(text=NOTE + " Really.", external_id="77")
    assert [api.get(id)["attempt"] for id in (first, second)] == [1, 2]
    assert api.submit(text=NOTE, external_id="77") == first
    assert api.submit(text=NOTE) != api.submit(text=NOTE)


def test_the_description_matches_the_routes_and_the_answers(stack, api):
    spec = requests.get(f"{stack.url}/api/v1/openapi.json", timeout=PATIENCE).json()
    described = {(path, method) for path, each in spec["paths"].items() for method in each}
    assert described == {
        (re.sub(r"<\w+:(\w+)>", r"{\1}", rule.rule), method.lower())
        for rule in create_app(stack.context).url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if rule.rule.startswith("/api/") and rule.endpoint != "api.openapi"
    }
    schemas = spec["components"]["schemas"]
    assert set(re.findall(r'#/components/schemas/(\w+)"', json.dumps(spec))) == set(schemas)
    statuses = spec["paths"]["/api/v1/submissions"]["post"]["responses"]
    assert {str(status) for _, status, _ in BAD.values()} < set(statuses)

    id = api.submit(text=NOTE)
    body = api.finished(id, include="text")
    assert set(body) == set(schemas["SubmissionResult"]["properties"])
    assert set(body["documents"][0]) == set(schemas["DocumentResult"]["properties"])
    assert "text" not in api.get(id)["documents"][0]
