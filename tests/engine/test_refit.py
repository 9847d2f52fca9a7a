"""Fitting and held-out testing: on made-up features, and as a command with a small model."""

import json
import random

import numpy as np
import pytest
import torch
import transformers
from click.testing import CliRunner

from detectllm import Detector
from detectllm.cli import main
from detectllm.evaluation import corpus
from detectllm.evaluation.corpus import Essay, Row
from detectllm.evaluation.features import Features
from detectllm.evaluation.holdout import Holdout
from detectllm.inference.pair import Pair


def made_up(shift):
    """`shift(row)` gives the mean of a row's four states."""
    rng, essays, features = np.random.default_rng(0), [], []
    kinds = [("human", source, None) for source in "abc"]
    kinds += [("machine", "m", generator) for generator in ("gpt-4", "claude-3", "llama-3")]
    for label, source, generator in kinds:
        for _ in range(60):
            row = Row(id=len(essays), text="", label=label, source=source, generator=generator)
            essays.append(Essay(row, "Word. " * 256))
            tokens = np.full(8, 32.0)
            means = np.array([-3, 1.5, -3, -3, 5]) + rng.normal(0, 0.1, (8, 5))
            states = (shift(row) + rng.normal(0, 1, (8, 4))).astype(np.float32)
            features.append(Features(np.arange(256) * 6, tokens, means * 32, states * 32))
    return Holdout(essays, features, 0.02)


def share(holdout, label):
    outcomes = holdout.outcomes(lambda done, total: None)
    assert len(outcomes) == 360
    return np.mean([each.flagged for each in outcomes if each.essay.row.label == label])


def test_a_mark_that_makers_share_is_caught_at_the_asked_rate():
    holdout = made_up(lambda row: np.array([3.0 * (row.label == "machine"), 0, 0, 0]))
    assert share(holdout, "machine") > 0.95
    assert share(holdout, "human") <= 0.04


def test_a_mark_of_one_maker_alone_earns_nothing_when_it_is_held_out():
    marks = ["gpt-4", "claude-3", "llama-3", "unused"]
    holdout = made_up(lambda row: 4.0 * np.array([row.generator == each for each in marks]))
    assert share(holdout, "machine") < 0.1


def test_data_set_marks_are_taken_off_either_label(essays):
    text = f"Here is the essay:\n\n{essays[0]} Then @CAPS1 came. So did Generic_Name. And then the"
    marked = corpus.clean(Row(id="1", text=text, label="machine", source="s"))
    assert marked.text == corpus.clean(Row(id="1", text=essays[0], label="human", source="s")).text


def refit(*arguments):
    return CliRunner().invoke(main, ["refit", *map(str, arguments)], catch_exceptions=False)


def test_a_bad_row_is_named(tmp_path):
    path = tmp_path / "rows.jsonl"
    row = {"id": 1, "text": "x", "label": "human", "source": "s"}
    path.write_text(f"{json.dumps(row)}\n\n{json.dumps(row | {'label': 'ai'})}\n")
    run = refit(path, "--output", tmp_path / "out.json")
    assert run.exit_code == 1 and "rows.jsonl, line 3: label" in run.stderr
    run = refit(path.rename(tmp_path / "rows.jsonl.gz"), "--output", tmp_path / "out.json")
    assert run.exit_code == 1 and "Not a gzipped file" in run.stderr


def test_the_command_resumes_and_its_calibration_gives_verdicts(tmp_path, essays, monkeypatch):
    base = transformers.AutoTokenizer.from_pretrained("distilbert/distilgpt2")
    tokenizer = base.train_new_from_iterator(essays, 900, show_progress=False)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    config = transformers.LlamaConfig(vocab_size=len(tokenizer), num_hidden_layers=20, **sizes)
    models = [tmp_path / "base", tmp_path / "chat"]
    torch.manual_seed(0)
    for folder in models:
        transformers.LlamaForCausalLM(config).save_pretrained(folder)
        tokenizer.save_pretrained(folder)
    rng, rows = random.Random(0), []
    for at in range(30):
        sentences = essays[at >= 18].split(". ")[:-1]
        text = ". ".join(rng.sample(sentences, len(sentences))) + "."
        kind = {"label": "machine", "source": "m", "generator": ["gpt-4", "claude-3"][at % 2]}
        rows.append(
            {"id": at, "text": text} | (kind if at >= 18 else {"label": "human", "source": at % 3})
        )
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    output = tmp_path / "out.json"
    arguments = [tmp_path / "rows.jsonl", "--output", output, "--rate", "10%", "--models", *models]

    first = refit(*arguments, "--cache", tmp_path / "cache")
    assert "| Human, all |" in first.stdout and "| Anthropic: claude-3 | 6 of 6 |" in first.stdout
    with monkeypatch.context() as patch:
        patch.setattr(Pair, "measure", lambda *_: pytest.fail("read a text again"))
        assert refit(*arguments, "--cache", tmp_path / "cache").stdout == first.stdout
    detector = Detector(model=models[0], calibration=output, perturbations=0)
    assert detector.analyze(essays[1]).verdict == "flagged"
    assert detector.analyze(essays[0]).score < detector.analyze(essays[1]).score
