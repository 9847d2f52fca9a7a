"""Results as a table for the terminal."""

from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from detectllm.results import Result, Verdict
from detectllm.scoring.records import NprReason

MAIN = {
    "score": ("Score", ".2f"),
    "words": ("Words", ",d"),
    "lrr": ("LRR", ".3f"),
    "npr": ("NPR", ".3f"),
}
RAW = {
    "tokens": ("Tokens", ",d"),
    "lrr": ("LRR", ".3f"),
    "npr": ("NPR", ".3f"),
    "detectgpt": ("DetectGPT", ".2f"),
    "log_likelihood": ("Log p", ".3f"),
    "rank": ("Rank", ".1f"),
    "log_rank": ("Log rank", ".3f"),
    "entropy": ("Entropy", ".3f"),
}
VERDICT_STYLES = {Verdict.FLAGGED: "bold red", Verdict.NOT_ASSESSED: "yellow"}


def plain_table() -> Table:
    return Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)


def print_table(table: Table) -> None:
    # A pipe has no width, and a name that is folded there cannot be searched for.
    console = Console()
    (console if console.is_terminal else Console(width=10_000)).print(table)


def print_results(results: Sequence[Result], *, raw: bool) -> None:
    columns = RAW if raw else MAIN
    table = plain_table()
    table.add_column("File", overflow="fold")
    if not raw:
        table.add_column("Verdict", no_wrap=True)
    for heading, _ in columns.values():
        table.add_column(heading, justify="right", no_wrap=True)
    for result in results:
        values = ((getattr(result, field), spec) for field, (_, spec) in columns.items())
        table.add_row(
            Text(printable(result.file)),
            *([] if raw else [verdict_cell(result.verdict)]),
            *("-" if value is None else format(value, spec) for value, spec in values),
        )
    print_table(table)
    lines = [f"{printable(each.file)}: {note}" for each in results for note in notes(each)]
    if lines:
        Console(soft_wrap=True).print(Text("\n".join(["", *lines])))


def verdict_cell(verdict: Verdict | None) -> Text:
    if verdict is None:
        return Text("-")
    return Text(verdict.replace("_", " "), style=VERDICT_STYLES.get(verdict, ""))


def notes(result: Result) -> list[str]:
    found = [result.message] if result.message else []
    if result.verdict == Verdict.FLAGGED:
        lengths = [(each.end - each.start, each.flagged) for each in result.passages]
        share = sum(size for size, flagged in lengths if flagged) / sum(size for size, _ in lengths)
        found.append(
            f"Flagged above {result.threshold:.2f}, for passages that make up {share:.0%} of the "
            f"text. {result.rarity_message}"
        )
    found += [finding.message for finding in result.findings]
    if result.npr_reason and result.npr_reason != NprReason.DISABLED:
        found.append(result.npr_reason.message)
    if result.npr is not None and result.npr_coverage and result.npr_coverage < 1:
        found.append(f"NPR is from a sample of {result.npr_coverage:.1%} of the text.")
    return found


def printable(name: str | None) -> str:
    """Spells out control characters, which a terminal would obey."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in name or "")
