"""Does an essay get the same LRR however it is saved or disguised?

    python -m benchmarks.formats.agreement ESSAYS.jsonl... --folder DIR

Needs soffice, pandoc, chromium and pdflatex on the path, and the `typst` package.
"""

import argparse
import difflib
import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from benchmarks.formats import essays, producers
from benchmarks.formats.disguises import DISGUISES
from detectllm import Detector
from detectllm.text.formats import extract, from_text
from detectllm.text.prose import prepare
from detectllm.text.refusal import Refusal

TOLERANCE = 0.01


def files(texts: dict[str, str], folder: Path) -> Iterator[tuple[str, str, bytes]]:
    """The kind of each file, its essay's id, and its bytes."""
    ids = {hashlib.sha256(text.encode()).hexdigest()[:12]: id_ for id_, text in texts.items()}
    named = {name: essays.paragraphs(texts[id_]) for name, id_ in ids.items()}
    for encoding in ("utf-8-sig", "utf-16", "windows-1252"):
        for id_, text in texts.items():
            with suppress(UnicodeEncodeError):
                yield f"TXT, {encoding}", id_, text.encode(encoding)
    for kind in producers.PRODUCERS:
        for name, file in producers.save(kind, named, folder).items():
            if file.exists():
                yield kind, ids[name], file.read_bytes()
    for kind, disguise in DISGUISES.items():
        for id_, text in texts.items():
            yield f"Disguise: {kind}", id_, disguise(text).encode()


def scored_text(data: bytes) -> str:
    """Empty if the file is not assessed."""
    try:
        prose = prepare(extract(data), essays.PROMPT)
    except Refusal:
        return ""
    return "" if prose.refusal else prose.text


@cache
def detector() -> Detector:
    return Detector(perturbations=0)


@cache
def lrr(text: str) -> float:
    return (detector().analyze(text, raw=True).lrr or 0.0) if text else 0.0


def differences(clean: str, other: str) -> str:
    before, after = clean.split(), other.split()
    edits = difflib.SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    changes = [
        f"{' '.join(before[a:b])[:70]!r} -> {' '.join(after[c:d])[:70]!r}"
        for action, a, b, c, d in edits
        if action != "equal"
    ]
    return f"{len(changes)} places: " + "; ".join(changes[:4])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+", type=Path, help="JSON Lines with `id` and `text`")
    parser.add_argument("--folder", type=Path, required=True, help="where the files are kept")
    parser.add_argument("--essays", type=int, default=36)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-model", action="store_true", help="count any difference as a miss")
    options = parser.parse_args()

    texts = essays.sample(options.data, options.essays, options.seed)
    clean = {id_: prepare(from_text(text)).text for id_, text in texts.items()}
    tally: dict[str, Counter[str]] = defaultdict(Counter)
    for kind, id_, data in files(texts, options.folder):
        text = scored_text(data)
        same = text == clean[id_]
        drift = 0.0 if same else 1.0 if options.no_model else abs(lrr(text) / lrr(clean[id_]) - 1)
        tally[kind].update(files=1, same=same, within=drift <= TOLERANCE)
        if not same:
            outcome = "near" if drift <= TOLERANCE else "MISS"
            print(
                f"{outcome} {drift:.2%} [{kind}] {id_}: {differences(clean[id_], text)}", flush=True
            )

    tally["All"] = sum(tally.values(), Counter())
    print("\n| Saved as | Files | Same text | LRR within 1% |\n|---|---|---|---|")
    for kind, counts in tally.items():
        print(f"| {kind} | {counts['files']} | {counts['same']} | {counts['within']} |")


if __name__ == "__main__":
    main()
