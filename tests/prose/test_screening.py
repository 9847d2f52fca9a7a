import random
import re
import string

import pytest

from detectllm.text.prose import MIN_WORDS, canonical
from detectllm.text.refusal import Reason
from tests.prose.essays import KITCHEN, LIBRARY, PASSAGE, POEM, SPANISH, TIDES, read

RANDOM = random.Random(0)
CHINESE = "我们学校的图书馆虽然不大，但是每天都有很多学生来这里看书和做作业。"
NOUNS = sorted(set(re.findall(r"[a-z]{6,}", LIBRARY + TIDES + KITCHEN)))
LEARNER = """i am agree with the school start more late
becuase the student is very tire in the mornig
my brother he wake up five oclock for take the bus
he no have time for eat nothing
In my contry the school start at nine and is more better
the teacher is happy and the childrens is happy to
some peoples say is bad for the parents who works
I understand this but the healt is more importan
when i sleep good i can to learn the maths
when i no sleep i forget all the things
also the street is dark and is danger for walk
my mother she is worry every days
for this reasons i think the principal must to change the hour
thank you for read my opinion"""


def reason(text):
    refusal = read(text).refusal
    return refusal and refusal.reason


@pytest.mark.parametrize(
    "text",
    [
        LEARNER,
        LEARNER.replace("\n", " "),
        LEARNER.replace("\n", "\n\n"),
        "\n".join(line.capitalize() for line in LEARNER.split("\n")),
        KITCHEN.replace(". ", "\n").replace(".", ""),
        LIBRARY.upper(),
        LIBRARY.title(),
    ],
    ids=["lines", "run on", "paragraphs", "capitals", "no stops", "shouted", "title case"],
)
def test_learners_are_assessed_on_every_word(text):
    prose = read(text)
    assert (prose.refusal, prose.text) == (None, canonical(text))


@pytest.mark.parametrize(
    "text",
    [
        SPANISH,
        SPANISH.upper(),
        SPANISH.replace(".", "").replace(",", ""),
        CHINESE * 182,
        "".join(RANDOM.choices(CHINESE.replace("。", "").replace("，", ""), k=6000)),
        "Прошлым летом мы с семьёй ездили в маленькую деревню в горах, и мне там понравилось.",
        "Ik was in de zomer met mijn familie in een klein dorp, en we hebben er veel gewandeld.",
        f"{PASSAGE} {SPANISH}",
    ],
    ids=["Spanish", "capitals", "no stops", "Chinese", "unbroken", "Russian", "Dutch", "mostly"],
)
def test_other_languages_are_not_assessed(text):
    assert reason(text) is Reason.NOT_ENGLISH


def test_the_english_part_of_a_mixed_document_is_assessed_alone():
    prose = read(LIBRARY, SPANISH, TIDES)
    assert (prose.refusal, prose.text) == (None, canonical(f"{LIBRARY} {TIDES}"))
    assert [finding.kind for finding in prose.findings] == ["other_language"]


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(f"def f{i}(x):\n    if x > {i}:\n        return g(x, {i})\n" for i in range(40)),
        "\n".join(f"for (int i = 0; i < {n}; i++) {{ total += a[i]; }}" for n in range(40)),
        "\n".join(" ".join(str(RANDOM.randrange(999)) for _ in range(8)) for _ in range(40)),
        "\n".join(",".join(str(RANDOM.randrange(999)) for _ in range(8)) for _ in range(40)),
        "\n".join(NOUNS),
        "\n".join(NOUNS).title(),
        ", ".join(NOUNS),
        " ".join("".join(RANDOM.choices(string.ascii_lowercase, k=6)) for _ in range(300)),
        "".join(RANDOM.choices(string.ascii_letters + string.digits, k=5000)),
        POEM,
        POEM.lower(),
        POEM.replace("\n\n", "\n").replace("\n", "\n\n"),
    ],
    ids=range(12),
)
def test_what_is_not_prose_is_not_assessed(text):
    assert reason(text) is Reason.NOT_PROSE


@pytest.mark.parametrize(
    "text",
    [
        "word " * 400,
        "the " * 400,
        "Word\n" * 400,
        "I will not talk in class again. " * 60,
        f"{PASSAGE}\n\n" * 6,
        f"{LIBRARY}\n\n" * 3,
        " ".join(RANDOM.choices(["the", "cat", "is", "on", "a", "mat"], k=400)),
    ],
    ids=range(7),
)
def test_repetition_is_not_assessed(text):
    assert reason(text) is Reason.REPETITIVE


@pytest.mark.parametrize(
    "text", ["", " \n\t", "Hello", "\u200b", "***", "I was ill, so this is late."]
)
def test_next_to_nothing_is_too_short(text):
    assert reason(text) is Reason.TOO_SHORT


def test_the_minimum_is_exact():
    words = KITCHEN.split()
    assert reason(" ".join(words[: MIN_WORDS - 1])) is Reason.TOO_SHORT
    assert reason(" ".join(words[:MIN_WORDS])) is None


def test_too_short_says_what_was_counted():
    message = read("My Short Essay", PASSAGE).refusal.message
    assert "Found 51 words" in message
    assert "left out 3 more" in message
