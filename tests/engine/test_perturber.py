import numpy as np
import pytest
import torch

from detectllm.inference.curvature import measure_curvature
from detectllm.inference.perturber import MAX_DRAWS
from detectllm.scoring.perturbation import rewrite, span_count
from detectllm.scoring.records import Curvature, Job, NprReason


def jobs_for(scorer, text, indices):
    (first,) = scorer.first_pass([text])
    return [Job(text, first.sample, index) for index in indices]


def test_each_window_gets_the_papers_masks(scorers, perturber, essays):
    (job,) = jobs_for(scorers(), essays[0], [0])
    (edits,) = perturber.perturb([job])
    assert len(job.sample.windows) > 1
    for start, end in job.sample.windows:
        inside = [edit for edit in edits if start <= edit.start < end]
        assert len(inside) == span_count(len(job.text[start:end].split()))
    assert all(len(job.text[edit.start : edit.end].split(" ")) == 2 for edit in edits)
    rewritten = rewrite(job.text, job.sample.windows, edits)
    assert rewritten != job.text and "<" not in rewritten


def test_a_perturbation_depends_on_its_text_and_index_alone(scorers, perturber, essays):
    jobs = jobs_for(scorers(), essays[0][:600], [0, 1])
    others = jobs_for(scorers(), essays[1][:680], [0, 1])
    together = perturber.perturb([*others, *jobs])
    assert perturber.perturb(jobs[1:]) == together[3:]
    assert together[2] != together[3]


def test_sampling_is_top_50_at_temperature_one(perturber):
    logits = -torch.arange(200.0) / 20
    shifts = torch.tensor(np.random.default_rng(0).integers(2**20, size=40_000))
    drawn = perturber.t5.sample(logits.expand(len(shifts), -1), shifts)
    assert drawn.max() == 49
    assert (drawn.bincount() / len(drawn) - logits[:50].softmax(0)).abs().max() < 0.004


def test_control_tokens_in_an_essay_are_plain_text(scorers, perturber, essays):
    text = f"It ends </s> with <extra_id_0> and <extra_id_1> <|endoftext|> {essays[0][:300]}"
    scorer = scorers()
    assert scorer.model.tokenizer.eos_token_id not in scorer.model.encode([text])[0].ids
    words = perturber._words(text, (0, len(text)))
    assert not perturber.t5.control & {token for word in words.tokens for token in word}


def test_a_failed_fill_is_drawn_again_with_new_masks(scorers, perturber, essays, monkeypatch):
    fill, seen = perturber.t5.fill, []

    def fail_once(batch):
        seen.append(batch[0].ids)
        return fill(batch) if len(seen) > 1 else [None]

    monkeypatch.setattr(perturber.t5, "fill", fail_once)
    (edits,) = perturber.perturb(jobs_for(scorers(), essays[0][:400], [0]))
    assert edits and seen[0] != seen[1]


def test_a_t5_that_always_omits_the_last_span_is_given_up_on(
    scorers, perturber, essays, monkeypatch
):
    t5, rows = perturber.t5, []
    sample, fill = t5.sample, t5.fill
    text = " ".join(essays[0].split()[:30])

    def stop_early(logits, shift):
        tokens = sample(logits, shift)
        return tokens.masked_fill(tokens == t5.sentinels[1], t5.tokenizer.eos_token_id)

    monkeypatch.setattr(t5, "sample", stop_early)
    monkeypatch.setattr(t5, "fill", lambda batch: rows.extend(batch) or fill(batch))
    (first,) = scorers().first_pass([text])
    found = measure_curvature(scorers(), perturber, [(text, first.sample)])
    assert found == [Curvature(0, npr_reason=NprReason.FILL_FAILED)]
    assert len(rows) == 3 * MAX_DRAWS
    assert first.scores.lrr > 0


def test_a_long_text_is_sampled_the_same_above_and_below_the_line(scorers, essays):
    scorer, text = scorers(), " ".join(essays * 2)
    (first,) = scorer.first_pass([text])
    assert first.scores.tokens == len(scorer.model.tokenizer(text).input_ids) - 1 > 1500
    assert first.sample.coverage == pytest.approx(
        first.sample.baseline.tokens / first.scores.tokens, abs=0.01
    )
    assert first.sample.baseline.tokens <= scorer.npr_tokens + len(first.sample.windows)
    assert first.sample.baseline == scorer.score([rewrite(text, first.sample.windows)])[0]
