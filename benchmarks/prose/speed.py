"""CPU time and peak memory of `prepare`, for ordinary and for awkward text, as it grows."""

import random
import re
import textwrap
import time
import tracemalloc
from pathlib import Path

from detectllm.text.document import Extracted
from detectllm.text.prose import prepare

SAMPLES = " ".join(path.read_text("utf-8") for path in sorted(Path("tests/samples").glob("*.txt")))
PROMPT = "Do you agree or disagree that a town should keep its library open? Give your reasons."
AWKWARD = [
    *" \t\n\"'*_\\[(<>#|-—.`&aА中\u200b\u0301Ã",
    *["a\n", "A b\n\n", '"a ', "'a ", "s' ", "[a](", "](", "![", "<a b=", "&amp;", "amp;", ". "],
    *["1. ", "- ", "> ", "| a ", "A, B. ", "(1", "http://", "аb ", '"I a."\n', "a:\n", " .", "- -"],
]


def essay(words: int) -> str:
    """Sentences of the samples' words in a random order, so that nothing repeats."""
    rng, vocabulary = random.Random(0), re.findall(r"[\w']+,?", SAMPLES)
    sentences = [" ".join(rng.choices(vocabulary, k=20)).capitalize() for _ in range(words // 20)]
    return "\n\n".join(". ".join(sentences[i : i + 5]) + "." for i in range(0, len(sentences), 5))


def milliseconds(text: str, repeats: int = 1) -> float:
    start = time.process_time()
    for _ in range(repeats):
        prepare(Extracted(text, "txt"), PROMPT)
    return (time.process_time() - start) * 1000 / repeats


def megabytes(text: str) -> float:
    tracemalloc.start()
    prepare(Extracted(text, "txt"), PROMPT)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main() -> None:
    print(f"First call: {milliseconds(essay(1000)):.0f} ms")
    print(f"First call that needs the language model: {milliseconds('uno dos ' * 9):.0f} ms")
    for words in 1000, 10_000, 100_000:
        plain = essay(words)
        disguised = textwrap.fill(plain, 70).replace("e", "е").replace("t", "t\u200b")
        for name, text in ("plain", plain), ("wrapped and disguised", disguised):
            took = milliseconds(text, max(20_000 // words, 1))
            print(f"{words:>7,} words, {name}: {took:.1f} ms, {megabytes(text):.1f} MB")
    print("The slowest repeated patterns, at 10,000 and 100,000 characters:")
    times = [
        [milliseconds("A " + piece * (size // len(piece)) + "z") for size in (10_000, 100_000)]
        for piece in AWKWARD
    ]
    for piece, (small, large) in sorted(zip(AWKWARD, times, strict=True), key=lambda p: -p[1][1])[
        :8
    ]:
        print(f"{piece!a:>12}: {small:.0f} ms, {large:.0f} ms")


if __name__ == "__main__":
    main()
