"""The verdict in the API, the database and the portal."""

from dataclasses import replace
from pathlib import Path

from playwright.sync_api import expect
from pytest import approx

from detectllm import calibrations
from detectllm.scoring.scan import Scan
from detectllm.services.queues import Queue
from detectllm.verdicts import Setup
from tests.service.documents import SAMPLES, essay
from tests.service.stack import N

CHATTY = (Path(__file__).parents[1] / "samples" / "flagged" / "chatty.txt").read_text()


def test_the_verdict_comes_before_npr_and_follows_from_its_evidence(stack, api):
    with stack.paused(Queue.PERTURB):
        id = api.submit(text=CHATTY)
        submission = api.first_pass(id)
    [result], [analysis] = submission["documents"], stack.analyses(id)
    assert (submission["status"], submission["counts"]["flagged"]) == ("running", 1)
    assert (result["verdict"], result["npr"]) == ("flagged", None)
    assert Scan(analysis.evidence.blocks, analysis.evidence.rule).score == approx(result["score"])
    assert result["score"] > result["threshold"] == calibrations.shipped().threshold
    assert api.finished(id)["documents"][0]["passages"] == result["passages"]


def test_the_page_highlights_the_flagged_part_without_a_reload(page):
    text = f"Two Essays\n\n{SAMPLES[0]}\n\n{CHATTY}"
    page.goto("/submissions/new")
    page.get_by_label("Paste the text").fill(text)
    page.get_by_role("button", name="Analyse").click()
    expect(page.locator("#result .badge.flagged")).to_have_text("Flagged")
    expect(page.locator("#result")).to_contain_text("It is not the chance")
    expect(page.locator("mark").last).to_contain_text("increasingly interconnected world.")
    assert SAMPLES[0][:80] not in "".join(page.locator("mark").all_text_contents())
    assert page.locator(".essay").text_content() == text


def test_a_calibration_on_npr_decides_when_the_chord_ends(stack, api):
    text = essay()
    id = api.submit(text=text)
    npr = api.finished(id)["documents"][0]["npr"]
    [first] = stack.analyses(id)
    setup = Setup(first.scoring_model, (), first.perturbation_model, N, first.sample.budget)
    own = replace(
        calibrations.shipped(),
        basis="npr",
        conditions=setup.conditions("npr"),
        threshold=npr - 0.01,
        combiner=None,
    )
    path = stack.context.settings.home / "by-npr.json"
    calibrations.save(own, path)
    stack.replace_worker(Queue.SCORE, calibration=path)
    try:
        with stack.paused(Queue.PERTURB):
            id = api.submit(text=text)
            assert api.first_pass(id)["documents"][0]["verdict"] is None
        [result] = api.finished(id)["documents"]
        assert (result["verdict"], result["score"]) == ("flagged", result["npr"])
    finally:
        stack.replace_worker(Queue.SCORE)
        stack.active(Queue.SCORE)
