"""Makes the files in tests/formats/samples from essay.md, with the real programs.

python -m benchmarks.formats.samples
"""

import json
import re
import shutil
import tempfile
import zipfile
from pathlib import Path

from benchmarks.formats.producers import PRODUCERS, convert, print_page, run, save
from detectllm.text.formats import extract

SAMPLES = Path(__file__).parents[2] / "tests" / "formats" / "samples"

_TEX = r"""\documentclass[12pt]{article}\usepackage{longtable}
\def\toprule{\hline}\def\midrule{\hline}\def\bottomrule{\hline}\def\tightlist{}
\def\hypertarget#1#2{#2}\title{$title$}\date{}\begin{document}\maketitle $body$ \end{document}"""
_PASSWORD = {
    "EncryptFile": {"type": "boolean", "value": "true"},
    "DocumentOpenPassword": {"type": "string", "value": "essay"},
}
_BODY_TEXT = r'(style:name="Text_20_body".*?<style:paragraph-properties)[^>]*?(/?>)'
_DOUBLE_SPACED = r'\1 fo:line-height="200%" fo:text-indent="0.5in"\2'


def whole(scratch: Path) -> None:
    """The essay with its title, headings, quotation, table, code, list and footnotes."""
    source, folder = SAMPLES / "essay.md", SAMPLES / "whole"
    folder.mkdir(exist_ok=True)
    for suffix in ("docx", "odt", "rtf", "html"):
        run("pandoc", "--standalone", source, "--output", folder / f"pandoc.{suffix}")
    copy = Path(shutil.copy(folder / "pandoc.docx", scratch / "libreoffice.docx"))
    for suffix in ("docx", "odt", "rtf", "html", "pdf"):
        convert([copy], suffix, folder)
    print_page(Path(shutil.copy(folder / "pandoc.html", scratch)), folder / "chromium.pdf")

    spaced = scratch / "libreoffice-double-spaced.odt"
    with zipfile.ZipFile(folder / "pandoc.odt") as old, zipfile.ZipFile(spaced, "w") as new:
        for name in old.namelist():
            part = old.read(name).decode("latin-1")
            part = re.sub(_BODY_TEXT, _DOUBLE_SPACED, part, count=1, flags=re.DOTALL)
            new.writestr(name, part.encode("latin-1"))
    convert([spaced], "pdf", folder)

    (scratch / "template.tex").write_text(_TEX)
    run("pandoc", source, "--template", scratch / "template.tex", "-o", scratch / "latex.tex")
    run("pdflatex", "-halt-on-error", f"-output-directory={scratch}", scratch / "latex.tex")
    shutil.copy(scratch / "latex.pdf", folder)


def layouts(scratch: Path) -> None:
    """Its prose alone, in each layout, and with tracked changes, a comment and hidden text."""
    folder = SAMPLES / "prose"
    folder.mkdir(exist_ok=True)
    extracted = extract((SAMPLES / "whole" / "pandoc.docx").read_bytes())
    text = extracted.text
    for stretch in reversed(extracted.marked):
        text = text[: stretch.start] + text[stretch.end :]
    paragraphs = [paragraph for paragraph in text.split("\n") if paragraph]
    (SAMPLES / "prose.txt").write_text("\n\n".join(paragraphs), encoding="utf-8")
    for kind, (suffix, _) in PRODUCERS.items():
        if (
            (suffix == "pdf" and "," in kind[4:] and "plain" not in kind)
            or "revised" in kind
            or "Typst" in kind
        ):
            file = save(kind, {"essay": paragraphs}, scratch)["essay"]
            shutil.copy(file, folder / f"{file.parent.name.partition('-')[2].lower()}.{suffix}")


def refused(scratch: Path) -> None:
    note = scratch / "note.txt"
    note.write_text("A short note.")
    convert([note], "doc", scratch)
    convert([note], f"pdf:writer_pdf_Export:{json.dumps(_PASSWORD)}", scratch)
    shutil.copy(scratch / "note.doc", SAMPLES / "old.doc")
    shutil.copy(scratch / "note.pdf", SAMPLES / "password.pdf")


if __name__ == "__main__":
    for step in (whole, layouts, refused):
        with tempfile.TemporaryDirectory() as scratch:
            step(Path(scratch))
