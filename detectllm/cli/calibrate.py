"""`detectllm calibrate`."""

from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any, Literal

import click

from detectllm.cli.options import engine_options, prompt_option

DEPENDS_ON = {
    "combined": [],
    "lrr": ["model"],
    "npr": ["model", "perturbation_model", "perturbations"],
}


class Rate(click.ParamType[float]):
    """A share, such as 0.5% or 0.005."""

    name = "rate"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        text = str(value).strip()
        try:
            rate = float(Decimal(text.removesuffix("%")) / (100 if text.endswith("%") else 1))
        except InvalidOperation:
            rate = 0
        # The cap also catches 0.5 typed for 0.5%.
        if not 0 < rate <= 0.1:
            self.fail("give a rate above 0 and up to 10%, such as 0.5% or 0.005.", param, ctx)
        return rate


@click.command()
@click.argument(
    "folders", nargs=-1, required=True, metavar="FOLDER...", type=click.Path(exists=True)
)
@click.option(
    "--rate",
    type=Rate(),
    default="0.5%",
    show_default=True,
    help="The share of people's essays that may be flagged.",
)
@click.option(
    "--score",
    "basis",
    type=click.Choice(["combined", "lrr", "npr"]),
    default="combined",
    show_default=True,
    help="The score that decides the verdict.",
)
@click.option(
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write it here, to try it with DETECTLLM_CALIBRATION, instead of putting it in force.",
)
@prompt_option
@engine_options
def calibrate(
    folders: tuple[str, ...],
    rate: float,
    basis: Literal["combined", "lrr", "npr"],
    output: Path | None,
    prompt: str | None,
    **engine: Any,
) -> None:
    """Set the threshold from essays that are known to be written by people."""
    from detectllm import calibrations
    from detectllm.cli.progress import progress_bar
    from detectllm.evaluation import school
    from detectllm.settings.engine import EngineSettings

    settings = EngineSettings.load(**engine)
    # A configured file may hold a fit of the school's own. Otherwise start from today's.
    configured = calibrations.in_force(settings) if settings.calibration else None
    start = configured if configured and configured.combiner else calibrations.shipped()
    with progress_bar() as show:
        made = school.calibrate(folders, prompt, settings, start, basis, rate, show)
    path = output or settings.home / calibrations.SCHOOL_FILE
    saved = calibrations.save(made.calibration, path)
    click.echo(
        f"Wrote {saved.name} to {path}, from {len(saved.human_scores):,} essays. "
        f"{school.describe(made.skipped)}".strip()
    )
    click.echo(
        f"It flags a {basis} score above {saved.threshold:.3f}. On average that is at most "
        f"{rate * 100:g}% of essays like these."
    )
    needed = [
        f"DETECTLLM_{name.upper()}={engine[name]}"
        for name in DEPENDS_ON[basis]
        if engine[name] is not None
    ]
    if needed:
        click.echo(f"It gives verdicts only with {' and '.join(needed)}, so set that too.")
    if output or settings.calibration:
        click.echo(f"To put it in force, set DETECTLLM_CALIBRATION={path}.")
    else:
        click.echo("It is now in force. Restart any running workers. Delete the file to undo this.")
