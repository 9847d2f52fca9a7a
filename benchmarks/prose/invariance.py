"""How often a way of saving or disguising an essay leaves its canonical text the same."""

from collections import Counter

from benchmarks.prose.corpus import essays
from detectllm.text.document import Extracted
from detectllm.text.prose import canonical, prepare
from tests.prose.disguises import DISGUISES


def main() -> None:
    same: Counter[str] = Counter()
    count = 0
    for _, row in essays(__doc__):
        if row.get("lang", "en") != "en" or len(row["text"].split()) < 150:
            continue
        count += 1
        clean = prepare(Extracted(row["text"], "txt")).text
        same["cleaned twice"] += canonical(clean) == clean
        for name, disguise in DISGUISES.items():
            same[name] += prepare(Extracted(disguise(row["text"]), "txt")).text == clean
    for name, identical in same.items():
        print(f"{name:32}{identical:>6} of {count}{identical / count:>9.2%}")


if __name__ == "__main__":
    main()
