"""Saves essays with real programs: LibreOffice, pandoc, Chromium, Typst and pdfLaTeX."""

import os
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.formats import sources

Essays = dict[str, list[str]]  # paragraphs, by the name for the file
Producer = Callable[[Essays, Path], None]

_CHROMIUM = (
    *("chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
)


def save(kind: str, essays: Essays, folder: Path) -> dict[str, Path]:
    """Files that an earlier run left in `folder` are used again."""
    suffix, producer = PRODUCERS[kind]
    folder = folder.resolve() / kind.replace(",", "").replace(" ", "-")
    folder.mkdir(parents=True, exist_ok=True)
    files = {name: folder / f"{name}.{suffix}" for name in essays}
    if missing := {name: essays[name] for name, file in files.items() if not file.exists()}:
        producer(missing, folder)
    return files


def run(*command: str | Path, text: str | None = None) -> None:
    subprocess.run(command, input=text, encoding="utf-8", check=True, capture_output=True)


def _write(
    essays: Essays, folder: str, suffix: str, source: Callable[[list[str]], str]
) -> list[Path]:
    files = [Path(folder, f"{name}.{suffix}") for name in essays]
    for file, paragraphs in zip(files, essays.values(), strict=True):
        file.write_text(source(paragraphs), encoding="utf-8")
    return files


def _libreoffice(to: str, layout: str, essays: Essays, folder: Path, revised: bool = False) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        files = _write(
            essays, scratch, "fodt", partial(sources.writer, layout=layout, revised=revised)
        )
        convert(files, to, folder)


def convert(files: list[Path], to: str, folder: Path) -> None:
    """Opens the files in LibreOffice and saves them in another format."""
    with tempfile.TemporaryDirectory() as profile:
        own_profile = f"-env:UserInstallation=file://{profile}"
        run("soffice", own_profile, "--headless", "--convert-to", to, "--outdir", folder, *files)


def print_page(page: Path, pdf: Path) -> None:
    """Prints from Chromium, with the date, title, address and page number that it adds."""
    with tempfile.TemporaryDirectory() as profile:
        run(*_CHROMIUM, f"--user-data-dir={profile}", f"--print-to-pdf={pdf}", page)


def _pandoc(suffix: str, essays: Essays, folder: Path) -> None:
    for name, paragraphs in essays.items():
        options = ("--from=html", "--standalone", "--metadata=title:", "--metadata=pagetitle:Essay")
        output = folder / f"{name}.{suffix}"
        run("pandoc", *options, "--output", output, text=sources.web_page(paragraphs))


def _chromium(css: str, essays: Essays, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for file in _write(essays, scratch, "html", partial(sources.web_page, css=css)):
            print_page(file, folder / f"{file.stem}.pdf")


def _typst(essays: Essays, folder: Path) -> None:
    import typst

    for name, paragraphs in essays.items():
        (folder / f"{name}.pdf").write_bytes(typst.compile(sources.typst(paragraphs).encode()))


def _latex(essays: Essays, folder: Path) -> None:
    """An essay with a character that LaTeX cannot set gets no file."""
    with tempfile.TemporaryDirectory() as scratch:
        for file in _write(essays, scratch, "tex", sources.latex):
            command = ("pdflatex", "-halt-on-error", f"-output-directory={scratch}", file)
            if (
                subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).returncode
                == 0
            ):
                (folder / f"{file.stem}.pdf").write_bytes(file.with_suffix(".pdf").read_bytes())


PRODUCERS: dict[str, tuple[str, Producer]] = {
    **{
        f"{suffix.upper()}, pandoc": (suffix, partial(_pandoc, suffix))
        for suffix in ("md", "html", "docx", "odt", "rtf")
    },
    "HTML, LibreOffice": ("html", partial(_libreoffice, "html", "double-spaced")),
    **{
        f"{suffix.upper()}, LibreOffice, revised": (
            suffix,
            partial(_libreoffice, suffix, "double-spaced", revised=True),
        )
        for suffix in ("docx", "odt", "rtf")
    },
    **{
        f"PDF, LibreOffice, {layout}": ("pdf", partial(_libreoffice, "pdf", layout))
        for layout in ("plain", "double-spaced", "hyphenated", "two columns")
    },
    "PDF, Chromium": ("pdf", partial(_chromium, "")),
    "PDF, Chromium, two columns": ("pdf", partial(_chromium, "body { columns: 2 }")),
    "PDF, Typst": ("pdf", _typst),
    "PDF, pdfLaTeX, two columns": ("pdf", _latex),
}
