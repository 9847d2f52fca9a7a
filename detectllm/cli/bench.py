"""`detectllm bench`."""

import json
from dataclasses import asdict
from typing import Any

import click

from detectllm.cli.options import engine_options, json_option


@click.command()
@json_option
@click.option(
    "--texts", default=20, type=click.IntRange(1, 1000), show_default=True, help="Texts for LRR."
)
@click.option(
    "--words", default=170, type=click.IntRange(20, 400), show_default=True, help="Words a text."
)
@click.option(
    "--rounds", default=3, type=click.IntRange(min=1), show_default=True, help="Timings of LRR."
)
@engine_options
def bench(as_json: bool, texts: int, words: int, rounds: int, **engine: Any) -> None:
    """Time the engine beside the paper's procedure, on this machine."""
    from detectllm.cli.progress import progress_bar
    from detectllm.cli.table import plain_table, print_table
    from detectllm.engine import load_perturber, load_scorer
    from detectllm.settings.engine import EngineSettings

    settings = EngineSettings.load(**engine)
    with progress_bar() as show:
        show("Loading the models", 0, 0)
        from detectllm.evaluation.bench import run_bench

        scorer = load_scorer(settings)
        perturber = load_perturber(settings) if scorer.perturbations else None
        report = run_bench(
            scorer, perturber, texts=texts, words=words, rounds=rounds, progress=show
        )
    if as_json:
        click.echo(json.dumps(asdict(report)))
        return
    info = report.scoring_model
    models = " and ".join(each.id for each in (info, report.perturbation_model) if each)
    click.echo(f"{models}; {info.dtype} on {info.device}, {report.threads} threads")
    click.echo(f"Time for one text of {report.words} words:\n")
    table = plain_table()
    table.add_column("")
    for heading in ("Texts", "The paper's way", "DetectLLM", "Speed-up", "Scores differ by"):
        table.add_column(heading, justify="right")
    for row in report.rows:
        table.add_row(
            row.name,
            str(row.texts),
            f"{row.paper_seconds * 1000:,.1f} ms",
            f"{row.engine_seconds * 1000:,.1f} ms",
            f"{row.speedup:.1f}x",
            f"at most {row.worst_difference:.2%}",
        )
    print_table(table)
