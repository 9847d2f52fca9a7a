"""How far bfloat16 moves LRR and the verdict from float32, alone and in a batch.

python -m benchmarks.precision DATA.jsonl.gz... [--essays 120]
"""

import argparse
from pathlib import Path

import numpy as np

from detectllm import Detector
from detectllm.evaluation import corpus


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+", type=Path)
    parser.add_argument("--essays", type=int, default=120)
    options = parser.parse_args()
    rows = sorted(corpus.read_rows(options.data), key=lambda row: row.lot)
    cleaned = (corpus.clean(row) for row in rows if "essay" in (row.domain or "essay"))
    essays = (each.text for each in cleaned if each and len(each.text.split()) >= 150)
    texts = [corpus.first_words(next(essays), 400) for _ in range(options.essays)]

    exact = list(Detector(perturbations=0, dtype="float32").analyze_texts(texts))
    reduced = Detector(perturbations=0, dtype="bfloat16")
    runs = {
        "in a batch": list(reduced.analyze_texts(texts)),
        "alone": [reduced.analyze(text) for text in texts],
    }
    for name, results in runs.items():
        pairs = list(zip(exact, results, strict=True))
        lrr = np.array([abs(b.lrr / a.lrr - 1) for a, b in pairs if a.lrr and b.lrr])
        score = [abs(b.score - a.score) for a, b in pairs if a.score and b.score]
        print(
            f"{name}: {len(lrr)} essays; LRR moves by {np.median(lrr):.2%} at the median and "
            f"{lrr.max():.2%} at most; the score by {max(score):.3f} at most; "
            f"{sum(a.verdict != b.verdict for a, b in pairs)} verdicts differ"
        )


if __name__ == "__main__":
    main()
