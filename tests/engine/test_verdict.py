"""The verdict with its real models. The samples are all model-written: `chatty` in a chat
model's usual voice, the others in plainer voices that the verdict does not catch."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from detectllm import Detector, SetupError, calibrations
from detectllm.cli import main

SAMPLES = Path(__file__).parents[1] / "samples"
CHATTY = (SAMPLES / "flagged" / "chatty.txt").read_text()
SMALL = "distilbert/distilgpt2"


@pytest.fixture(scope="module")
def detector():
    with Detector(perturbations=0) as detector:
        yield detector


@pytest.fixture(scope="module")
def flagged(detector):
    return detector.analyze(CHATTY)


def test_a_chat_models_essay_is_flagged_and_explained(detector, flagged):
    assert flagged.verdict == "flagged" and flagged.score > flagged.threshold
    assert sum(flagged.signals.values()) == pytest.approx(flagged.score)
    assert all(each.flagged for each in flagged.passages)
    assert (flagged.passages[0].start, flagged.passages[-1].end) == (0, len(CHATTY.rstrip()))
    assert flagged.rarity.as_high == 0 and "not the chance" in flagged.rarity_message
    assert flagged.calibration == calibrations.shipped().name
    assert flagged.verdict_models[0] == flagged.scoring_model
    # The pass that serves the verdict gives the paper's LRR unchanged.
    assert flagged.lrr == pytest.approx(detector.analyze(" ".join(CHATTY.split()), raw=True).lrr)


def test_one_result_alone_in_a_batch_and_in_another_precision(detector, flagged, essays):
    batched, longer = detector.analyze_texts([CHATTY, f"{essays[0]} {essays[1][:700]}"])
    exact = Detector(perturbations=0, dtype="float32").analyze(CHATTY)
    assert longer.verdict == "not_flagged" and not any(each.flagged for each in longer.passages)
    for other in (batched, exact):
        assert other.verdict == flagged.verdict
        assert other.score == pytest.approx(flagged.score, abs=0.05)
        assert other.lrr == pytest.approx(flagged.lrr, rel=0.01)
    assert exact.scoring_model.dtype == "float32"


def test_a_generated_ending_is_found_where_it_stands(detector, essays):
    opening = "Three Places\n\n" + "\n\n".join(essays) + "\n\n"
    result = detector.analyze(opening + CHATTY)
    marked = [each for each in result.passages if each.flagged]
    assert result.verdict == "flagged" and result.tokens > 1024
    assert marked[0].start == pytest.approx(len(opening), abs=300)
    assert marked[-1].end == len((opening + CHATTY).rstrip())
    assert result.passages[0].start == len("Three Places\n\n")


def test_another_scoring_model_changes_lrr_and_not_the_verdict(flagged):
    other = Detector(model=SMALL, perturbations=0).analyze(CHATTY)
    assert other.score == pytest.approx(flagged.score, abs=0.01)
    assert other.scoring_model.id == SMALL and other.lrr != pytest.approx(flagged.lrr, rel=0.01)


@pytest.fixture
def folder(tmp_path, monkeypatch, essays):
    """Nine different essays, a copy of one, and a note."""
    monkeypatch.setenv("DETECTLLM_HOME", str(tmp_path / "home"))
    folder = tmp_path / "essays"
    folder.mkdir()
    for at in range(10):
        words = essays[at % 3].split()[at % 9 // 3 * 60 :][:112]
        (folder / f"{at}.txt").write_text(" ".join(words).capitalize() + ".")
    (folder / "note.txt").write_text("Sorry, it is late.")
    return folder


def calibrate(*arguments):
    return CliRunner().invoke(main, ["calibrate", *map(str, arguments)], catch_exceptions=False)


def test_too_few_essays_are_refused_with_the_number_needed(folder):
    run = calibrate(folder)
    assert run.exit_code == 1
    assert "0.5% needs at least 199" in run.stderr and "there are 9" in run.stderr
    assert "1 duplicate" in run.stderr and "1 too short" in run.stderr
    assert "up to 10%" in calibrate(folder, "--rate", "0.5").stderr
    assert not (folder.parent / "home").exists()


def test_a_schools_threshold_is_its_highest_allowed_score(folder, detector):
    scores = [each.score for each in detector.analyze_files(folder) if each.lrr]
    assert calibrate(folder, "--rate", "10%").exit_code == 0
    result = Detector(perturbations=0).analyze(CHATTY)
    assert result.calibration.startswith("school-") and result.rarity.essays == 9
    assert result.threshold == pytest.approx(max(scores), abs=0.05)


def test_a_calibration_for_another_model_gives_no_verdict(folder, tmp_path):
    assert calibrate(folder, "--rate", "10%", "--score", "lrr", "--model", SMALL).exit_code == 0
    same = Detector(model=SMALL, perturbations=0).analyze(CHATTY)
    assert (same.verdict, same.score, same.verdict_models) == ("flagged", same.lrr, [])

    other = Detector(perturbations=0).analyze(CHATTY)
    assert (other.verdict, other.reason, other.score) == ("not_assessed", "uncalibrated", None)
    assert SMALL in other.message and "SmolLM2" in other.message and other.lrr > 1

    path = tmp_path / "home" / "calibration.json"
    stored = json.loads(path.read_text())
    stored["conditions"]["text cleaning"] = "0"
    path.write_text(json.dumps(stored))
    assert "text cleaning" in Detector(model=SMALL, perturbations=0).analyze(CHATTY).message
    path.write_text(json.dumps(stored | {"basis": "combined"}))
    with pytest.raises(SetupError, match="is not a calibration"):
        Detector().analyze(CHATTY)


def test_npr_can_decide_with_the_n_it_was_calibrated_for(folder):
    options = ["--rate", "10%", "--score", "npr", "--model", SMALL, "-n", 1]
    assert calibrate(folder, *options).exit_code == 0
    text = (folder / "0.txt").read_text()
    result = Detector(model=SMALL, perturbations=1).analyze(text)
    assert result.score == result.npr and result.verdict != "not_assessed"
    for n in (0, 2):
        other = Detector(model=SMALL, perturbations=n).analyze(text)
        assert other.reason == "uncalibrated" and "number of perturbations" in other.message
