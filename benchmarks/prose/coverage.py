"""How many essays are assessed, and what share of their words is left out, by source."""

from collections import Counter, defaultdict

from benchmarks.prose.corpus import essays
from detectllm.text.document import Extracted
from detectllm.text.prose import prepare


def main() -> None:
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    refusals: dict[str, Counter[str]] = defaultdict(Counter)
    for source, row in essays(__doc__):
        text, words = row["text"], len(row["text"].split())
        is_english = row.get("lang", "en") == "en"
        if is_english and words < 150:
            continue
        prose = prepare(Extracted(text, "txt"))
        left_out = sum(len(text[part.start : part.end].split()) for part in prose.left_out)
        groups = [source, f"~ English, {row['label']}", "~ English"] if is_english else ["~ other"]
        if is_english and row.get("proficiency"):
            groups.append(f"~ proficiency {row['proficiency']}")
        for group in groups:
            totals[group].update(essays=1, words=words, left_out=left_out)
            if prose.refusal:
                refusals[group][prose.refusal.reason.value] += 1

    print(f"{'':24}{'essays':>7}{'assessed':>10}{'left out':>10}  refused")
    for group, total in sorted(totals.items()):
        assessed = 1 - refusals[group].total() / total["essays"]
        share = total["left_out"] / total["words"]
        print(
            f"{group:24}{total['essays']:>7}{assessed:>10.2%}{share:>10.2%} ", dict(refusals[group])
        )


if __name__ == "__main__":
    main()
