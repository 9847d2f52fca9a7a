"""Texts for the tests of prose, and two ways to look at a result."""

from pathlib import Path

from detectllm.text.document import Extracted, Role, Stretch
from detectllm.text.prose import prepare

SAMPLES = Path(__file__).parent.parent / "samples"
LIBRARY, TIDES, KITCHEN = (
    (SAMPLES / f"{name}.txt").read_text(encoding="utf-8").strip()
    for name in ("library", "tides", "kitchen")
)
# Abraham Lincoln, 1863.
GETTYSBURG = (
    "Four score and seven years ago our fathers brought forth on this continent, a new nation, "
    "conceived in Liberty, and dedicated to the proposition that all men are created equal.\n\n"
    "Now we are engaged in a great civil war, testing whether that nation, or any nation so "
    "conceived and so dedicated, can long endure. We are met on a great battle-field of that war. "
    "We have come to dedicate a portion of that field, as a final resting place for those who here "
    "gave their lives that that nation might live. It is altogether fitting and proper that we "
    "should do this.\n\n"
    "But, in a larger sense, we can not dedicate—we can not consecrate—we can not hallow—this "
    "ground. The brave men, living and dead, who struggled here, have consecrated it, far above "
    "our poor power to add or detract. The world will little note, nor long remember what we say "
    "here, but it can never forget what they did here. It is for us the living, rather, to be "
    "dedicated here to the unfinished work which they who fought here have thus far so nobly "
    "advanced. It is rather for us to be here dedicated to the great task remaining before us—that "
    "from these honored dead we take increased devotion to that cause for which they gave the last "
    "full measure of devotion—that we here highly resolve that these dead shall not have died in "
    "vain—that this nation, under God, shall have a new birth of freedom—and that government of "
    "the people, by the people, for the people, shall not perish from the earth."
)
PASSAGE = (
    "A reading room is the last place in a town where nobody is expected to buy anything, and for "
    "that reason the townspeople's need of it can't be seen in any account book. Those who would "
    "close it should first be asked where else the readers' children are meant to sit."
)
PROMPT = (
    "Some towns are closing their public libraries in order to save money. Do you agree or "
    "disagree with this decision? Write an essay that states your position, and support it with "
    "reasons and examples from your own experience."
)
SPANISH = (
    "El verano pasado viajé con mi familia a un pueblo pequeño en las montañas. Al principio no "
    "quería ir, porque pensaba que no habría nada que hacer sin mis amigos. Sin embargo, desde el "
    "primer día descubrí que estaba equivocada. Por las mañanas ayudábamos a mi abuelo en el "
    "huerto, y por las tardes caminábamos hasta el río para bañarnos.\n\n"
    "Lo que más me sorprendió fue la manera en que los vecinos se cuidaban unos a otros. Cuando "
    "una tormenta rompió el tejado de la escuela, todos dejaron su trabajo para arreglarlo. Nadie "
    "pidió dinero y nadie se quejó del cansancio. Aquella noche cenamos juntos en la plaza, y "
    "comprendí que una comunidad no se construye con edificios, sino con el tiempo que las "
    "personas están dispuestas a regalar. Desde entonces intento hacer lo mismo en mi barrio."
)
POEM = """The harbour lights are burning low,
The boats have all come in,
And down the quay the women go
To salt the catch and skin.

My father mends his nets alone,
His fingers split and slow;
He hums a tune of weed and stone
He learned so long ago.

The tide goes out, the tide returns,
It never asks us why,
And still the little lantern burns
Beneath the heavy sky.

When I am old and cannot row,
And gulls forget my name,
The sea will come, the sea will go,
And love me just the same.

So leave the door upon the latch,
And leave the kettle warm,
For someone has to keep the watch
And see us through the storm."""


def read(*parts, prompt=None):
    """Prepare paragraphs. One given as (role, text) is marked, as a word processor would."""
    text, marked = "", []
    for part in parts:
        role, words = part if isinstance(part, tuple) else (Role.PROSE, part)
        if role is not Role.PROSE:
            marked.append(Stretch(len(text), len(text) + len(words), role))
        text += words + "\n\n"
    return prepare(Extracted(text, "txt", tuple(marked)), prompt)


def left_out(*parts, prompt=None):
    text = "\n\n".join(part[1] if isinstance(part, tuple) else part for part in parts)
    return [(s.role, text[s.start : s.end]) for s in read(*parts, prompt=prompt).left_out]
