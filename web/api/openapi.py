"""The API's OpenAPI description."""

from functools import cache
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from detectllm.services.drafts import MAX_FILES, Fields
from detectllm.version import __version__
from web.api.schemas import Error, Query, Receipt, SubmissionResult

REF = "#/components/schemas/{model}"
ERRORS = {
    400: "The body cannot be parsed",
    401: "The token is missing, wrong or revoked",
    404: "This token has no such submission",
    413: "The request is past a limit",
    415: "The body is neither JSON nor a form",
    422: "The submission is empty, or a field is wrong",
    503: "The database is unreachable",
}
ID = {"name": "id", "in": "path", "required": True, "schema": {"type": "string", "format": "uuid"}}


@cache
def description() -> dict[str, Any]:
    models = (Fields, Receipt, SubmissionResult, Error)
    _, schemas = models_json_schema([(each, "validation") for each in models], ref_template=REF)
    fields = schemas["$defs"]["Fields"]
    files = {
        "type": "array",
        "maxItems": MAX_FILES,
        "items": {"type": "string", "format": "binary"},
    }
    form = fields | {"title": "Form", "properties": fields["properties"] | {"file": files}}
    query = [
        {"name": name, "in": "query", "description": schema["description"], "schema": schema}
        for name, schema in Query.model_json_schema()["properties"].items()
    ]
    create = {
        "operationId": "createSubmission",
        "summary": "Submit typed text, files or a class's ZIP",
        "requestBody": {
            "required": True,
            "content": _json(Fields) | {"multipart/form-data": {"schema": form}},
        },
        "responses": _responses(202, "Stored", Receipt, 400, 413, 415, 422),
    }
    show = {
        "operationId": "getSubmission",
        "summary": "Get a submission's status, and one result for each document",
        "parameters": [ID, *query],
        "responses": _responses(200, "The results so far", SubmissionResult, 404, 422),
    }
    retry = {
        "operationId": "retrySubmission",
        "summary": "Analyse the failed documents again",
        "parameters": [ID],
        "responses": _responses(202, "Queued", Receipt, 404),
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "DetectLLM", "version": __version__},
        "security": [{"token": []}],
        "paths": {
            "/api/v1/submissions": {"post": create},
            "/api/v1/submissions/{id}": {"get": show},
            "/api/v1/submissions/{id}/retry": {"post": retry},
        },
        "components": {
            "schemas": schemas["$defs"],
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _json(model: type[BaseModel]) -> dict[str, Any]:
    return {"application/json": {"schema": {"$ref": REF.format(model=model.__name__)}}}


def _responses(status: int, meaning: str, model: type[BaseModel], *errors: int) -> dict[str, Any]:
    failures = {
        str(error): {"description": ERRORS[error], "content": _json(Error)}
        for error in (*errors, 401, 503)
    }
    return {str(status): {"description": meaning, "content": _json(model)}} | failures
