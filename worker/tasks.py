"""The pipeline:  extract → first_pass → chord of [perturb → score] → gather.

Tasks take ids and return None. A repeated chord part with another value would be counted twice.
"""

from celery import chord

from detectllm.services import extraction, npr, recovery
from detectllm.services import first_pass as first
from detectllm.services.queues import Task
from worker.celery import app, context, runtime
from worker.runtime import StepFailed

OPTIONS = {"throws": (StepFailed,)}  # already logged, with its cause


@app.task(name=Task.EXTRACT.value, **OPTIONS)
def extract(analysis_id: int) -> None:
    following = runtime.work(
        analysis_id, lambda: extraction.extract(context, runtime.reader, analysis_id)
    )
    if following:
        recovery.dispatch(context, *following)


@app.task(name=Task.FIRST_PASS.value, **OPTIONS)
def first_pass(analysis_id: int) -> None:
    """Store LRR, then start whatever NPR still lacks. Sent again, it resumes a lost chord."""

    def step() -> list[list[int]] | None:
        first.run(context, runtime.scorer, analysis_id)
        return npr.missing_chunks(context, analysis_id)

    if (chunks := runtime.work(analysis_id, step)) is not None:
        chains = [perturb.si(analysis_id, each) | score.si(analysis_id, each) for each in chunks]
        with recovery.sending(context, [analysis_id]):
            chord(chains, gather.si(analysis_id), app=app).apply_async()


@app.task(name=Task.PERTURB.value, **OPTIONS)
def perturb(analysis_id: int, chunk: list[int]) -> None:
    runtime.work(analysis_id, lambda: npr.perturb(context, runtime.perturber, analysis_id, chunk))


@app.task(name=Task.SCORE.value, **OPTIONS)
def score(analysis_id: int, chunk: list[int]) -> None:
    runtime.work(analysis_id, lambda: npr.score(context, runtime.scorer, analysis_id, chunk))


@app.task(name=Task.GATHER.value, **OPTIONS)
def gather(analysis_id: int) -> None:
    runtime.work(analysis_id, lambda: npr.gather(context, analysis_id))
