import pytest

from detectllm.text.document import Role
from detectllm.text.prose import canonical
from tests.prose.disguises import paragraphs, wrap
from tests.prose.essays import GETTYSBURG, KITCHEN, LIBRARY, PASSAGE, PROMPT, TIDES, left_out, read

OWN = (
    f"{LIBRARY} A town, like a nation, has to decide what it owes to people who cannot repay it. "
    "I was reminded of that in history class, where we had to learn a famous speech by heart, "
    "and I think that every member of the council should hear it again:"
)


@pytest.mark.parametrize(
    "speech",
    [
        f"“{GETTYSBURG}”",
        f"‘{GETTYSBURG}’",
        '"' + " ".join(GETTYSBURG.split()) + '"',
        paragraphs(GETTYSBURG, '"{}') + '"',
        paragraphs(GETTYSBURG, "> {}"),
    ],
    ids=["double", "single", "one paragraph", "each paragraph opened", "block"],
)
def test_a_famous_speech_and_the_pasted_prompt_are_left_out(speech):
    assert left_out(PROMPT, OWN, speech, prompt=PROMPT) == [
        (Role.PROMPT, PROMPT),
        (Role.QUOTATION, speech),
    ]
    prose = read(PROMPT, OWN, speech, prompt=PROMPT)
    assert (prose.text, prose.refusal) == (canonical(OWN), None)
    assert [finding.kind for finding in prose.findings] == ["much_left_out"]


@pytest.mark.parametrize("marks", ['""', "“”", "''", "‘’", "«»"])
def test_a_long_quotation_in_a_sentence_is_left_out(marks):
    quotation = marks[0] + PASSAGE + marks[1]
    text = f"{LIBRARY} As Lind says, {quotation} I agree with her."
    assert left_out(text) == [(Role.QUOTATION, quotation)]
    assert read(text).text.endswith("spreadsheet. As Lind says, I agree with her.")


def test_a_real_quotation_inside_a_quoted_essay_is_still_left_out():
    essay = f'{LIBRARY} As Lind says, "{PASSAGE}" I agree with her.'
    assert read(f'"{essay}"').text == read(essay).text


@pytest.mark.parametrize("form", ["'{}'", "‘{}’", "«{}»", '"{}'])
def test_quotation_marks_do_not_hide_an_essay(form):
    for text in form.format(KITCHEN), paragraphs(KITCHEN, form):
        assert read(text).text.replace('"', "") == canonical(KITCHEN)


def test_a_stray_mark_inside_a_quoted_essay_hides_none_of_it():
    essay = f'{LIBRARY.replace(chr(34), "")} It was closed". {KITCHEN}'
    assert read(f'"{essay}"').text == canonical(essay)


def test_a_few_words_round_a_quoted_essay_do_not_hide_it():
    prose = read(f'{PROMPT} {PASSAGE} My answer is this: "{KITCHEN}" That is all.')
    assert canonical(KITCHEN) in prose.text
    assert [finding.kind for finding in prose.findings] == ["scored_although_set_apart"]


@pytest.mark.parametrize(
    "slip",
    [
        'The sign said "closed for repairs. {} She called it "a pity" and left.',
        'The sign said closed for repairs". {} She called it "a pity" and left.',
        'The sign said, "closed for repairs.\n\n{}\n\n"What a pity," was my first thought.',
        'It was the " closed for repairs sign. {} It was " a pity " to see.',
        "The 'closed' sign hung there in the '90s. {} The readers' chairs were gone.",
    ],
)
def test_unbalanced_marks_take_no_prose_with_them(slip):
    assert left_out(TIDES, slip.format(PASSAGE)) == []


def test_dialogue_in_a_story_is_the_students_own():
    story = [
        '"Are you coming in or not?" she asked.',
        KITCHEN,
        '"I am thinking about it," I said.',
        f'She put down her pen. "{PASSAGE}"',
        '"Then I had better sit down."',
    ]
    prose = read(*story)
    assert (prose.text, prose.left_out, prose.findings) == (canonical(" ".join(story)), (), ())


@pytest.mark.parametrize(
    "pasted",
    [
        wrap(PROMPT, 30),
        PROMPT.upper(),
        PROMPT.replace("towns", "cities").replace("your own", "your").replace("Some", "Many"),
        f"Prompt: {PROMPT}",
        f"**{PROMPT}**",
        PROMPT[: PROMPT.index("?") + 1],
    ],
)
@pytest.mark.parametrize("parting", [" ", "\n\n"])
def test_the_prompt_is_matched_despite_small_changes(pasted, parting):
    assert read(pasted + parting + LIBRARY, prompt=PROMPT).text == canonical(LIBRARY)
    assert read(LIBRARY + parting + pasted, prompt=PROMPT).text == canonical(LIBRARY)


@pytest.mark.parametrize(
    ("prompt", "echo"),
    [
        (
            PROMPT,
            "Some towns are closing their public libraries, and I disagree with this decision.",
        ),
        (PROMPT, "Some towns are closing their public libraries in order to save money."),
        ("Should the library close?", "People ask me should the library close or move elsewhere."),
        ("Libraries", "Libraries matter."),
        ("?", "Libraries matter."),
    ],
)
def test_an_echo_of_the_prompt_stays(prompt, echo):
    assert left_out(f"{echo} {LIBRARY}", prompt=prompt) == []


def test_a_short_prompt_without_a_full_stop_is_matched():
    prompt = "Describe a place that matters to you"
    assert left_out(f"{prompt}\n{LIBRARY}", prompt=prompt) == [(Role.PROMPT, prompt)]
