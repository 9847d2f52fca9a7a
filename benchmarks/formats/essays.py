"""Essays from JSON Lines files, and what students put around one."""

import gzip
import json
import random
from pathlib import Path

from detectllm.text.formats import from_text
from detectllm.text.prose import prepare

TITLE = "An Essay for the Second Assignment"
HEAD = "Second assignment, English 101"
NOTE = "The second edition puts this differently, and gives other figures in its appendix."
QUOTATION = (
    "Nobody who has watched a harbour through a whole winter will believe again that the sea keeps "
    "to a timetable, for the boats go out when they can and come home when they must, and the town "
    "arranges its meals, its markets and its quarrels accordingly."
)
REFERENCES = (
    "Harbour Trust. (2019). Tides and timetables. Coastal Press.",
    "Society of Pilots. (2021). Winter sailings. Journal of Ports, 12(3), 45-67.",
)
TABLE = (("Year", "Boats", "Catch"), ("2019", "14", "310"), ("2020", "12", "275"))
CODE = ("boats = {2019: 14, 2020: 12}", "for year in boats:", "    print(year, boats[year])")
PROMPT = (
    "Write an essay in which you take a position on the question discussed in class, and support "
    "that position with reasons and examples from your own reading and experience."
)


def sample(files: list[Path], count: int, seed: int) -> dict[str, str]:
    """Essays that are assessed as they stand, by id, drawn from each file in turn."""
    rng = random.Random(seed)
    pools = []
    for file in files:
        with (gzip.open if file.suffix == ".gz" else open)(file, "rt", encoding="utf-8") as lines:
            rows = [json.loads(line) for line in lines]
        pools.append(rng.sample(rows, len(rows)))
    essays: dict[str, str] = {}
    for rows in zip(*pools, strict=False):
        for row in rows:
            if len(essays) == count:
                return essays
            if prepare(from_text(row["text"])).refusal is None:
                essays[row["id"]] = row["text"]
    return essays


def paragraphs(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]
