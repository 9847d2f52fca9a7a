"""NPR and DetectGPT with both models in one process. The service spreads these steps over tasks."""

from collections.abc import Sequence

from detectllm.inference.perturber import Perturber
from detectllm.inference.reading import Progress
from detectllm.inference.scorer import Scorer
from detectllm.scoring.perturbation import rewrite
from detectllm.scoring.records import Curvature, Job, Sample, gather
from detectllm.scoring.scores import Scores


def measure_curvature(
    scorer: Scorer,
    perturber: Perturber,
    texts: Sequence[tuple[str, Sample]],
    progress: Progress | None = None,
) -> list[Curvature]:
    n = scorer.perturbations
    jobs = [Job(text, sample, index) for text, sample in texts for index in range(n)]
    step = 400 if scorer.model.placement.on_gpu else 25
    scores: list[Scores | None] = []
    for start in range(0, len(jobs), step):
        if progress:
            progress(start, len(jobs))
        chunk = jobs[start : start + step]
        drawn = perturber.perturb(chunk)
        rewritten = [
            rewrite(job.text, job.sample.windows, edits)
            for job, edits in zip(chunk, drawn, strict=True)
            if edits is not None
        ]
        scored = iter(scorer.score(rewritten))
        scores += [None if edits is None else next(scored) for edits in drawn]
    return [
        gather(sample.baseline, scores[at * n : (at + 1) * n])
        for at, (_, sample) in enumerate(texts)
    ]
