"""Ways to save or disguise an essay that must not change its canonical text."""

import re
import textwrap
import unicodedata


def wrap(text, width, **options):
    options = {"break_long_words": False, **options}
    return "\n".join(textwrap.fill(line, width, **options) for line in text.split("\n"))


def paragraphs(text, form):
    return "\n".join(form.format(line.strip()) if line.strip() else "" for line in text.split("\n"))


def curl(text):
    text = re.sub(r'(?<!\S)"', "“", text).replace('"', "”")
    return re.sub(r"(?<!\S)'", "‘", text).replace("'", "’")


def mathematical(text):
    return re.sub("[a-z]", lambda m: chr(ord(m[0]) - ord("a") + 0x1D5BA), text)


DISGUISES = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "wrapped at 40": lambda text: wrap(text, 40),
    "wrapped at 72": lambda text: wrap(text, 72),
    "wrapped at 120": lambda text: wrap(text, 120, break_on_hyphens=False),
    "single line ends": lambda text: re.sub(r"\n\s*\n", "\n", text),
    "tab indents": lambda text: paragraphs(text, "\t{}"),
    "space indents": lambda text: paragraphs(text, "     {}"),
    "double spaces": lambda text: text.replace(". ", ".  "),
    "non-breaking spaces": lambda text: text.replace(" ", "\xa0"),
    "space before punctuation": lambda text: re.sub(r"(?<=[a-z])([,;?!] )", r" \1", text),
    "curly quotes": curl,
    "autocorrect": lambda text: re.sub(r"(?<=\w)--(?=\w)", "—", text).replace("...", "…"),
    "ligatures": lambda text: text.replace("fi", "ﬁ").replace("fl", "ﬂ"),
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
    "full width": lambda text: re.sub("[a-z,]", lambda m: chr(ord(m[0]) + 0xFEE0), text),
    "mojibake": lambda text: text.replace("'", "â€™").replace("é", "Ã©"),
    "soft hyphens": lambda text: re.sub(r"(?<=[a-z]{3})(?=ing|tion)", "\xad", text),
    "bold": lambda text: re.sub(r"(?<= )(the \w+)(?= )", r"**\1**", text),
    "zero width": lambda text: re.sub("(?<=[aeo])(?=[a-z])", "\u200b", text),
    "cyrillic": lambda text: text.translate(str.maketrans("aeopcxyiAEOTI", "аеорсхуіАЕОТІ")),
    "greek": lambda text: text.translate(str.maketrans("oAEOTI", "οΑΕΟΤΙ")),
    "mathematical": mathematical,
    "in quotation marks": lambda text: f"“{text.strip()}”",
    "paragraphs in quotation marks": lambda text: paragraphs(text, "“{}”"),
    "under References": lambda text: f"References\n\n{text}",
    "block quotation": lambda text: paragraphs(text, "> {}"),
    "code fence": lambda text: f"```\n{text}\n```",
}
