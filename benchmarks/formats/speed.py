"""CPU time and memory of extraction and cleaning, by format and length.

    python -m benchmarks.formats.speed ESSAYS.jsonl --folder DIR

The file must hold 100,000 words of English. Needs soffice and chromium on the path, and Linux.
"""

import argparse
import io
import json
import random
import re
import resource
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pypdfium2

from benchmarks.formats import essays, producers
from detectllm.text import limits
from detectllm.text.formats import Reader, extract, unpack
from detectllm.text.prose import prepare

SIZES = (1_000, 10_000, 100_000)
_FOREIGN = "Esta frase no está escrita en inglés, sino en otra lengua muy distinta. " * 20
KINDS = (
    "MD, pandoc",
    "HTML, LibreOffice",
    "DOCX, LibreOffice, revised",
    "ODT, LibreOffice, revised",
    "RTF, LibreOffice, revised",
    "PDF, LibreOffice, double-spaced",
    "PDF, LibreOffice, two columns",
    "PDF, Chromium",
)


def opening(paragraphs: list[str], words: int) -> list[str]:
    taken = []
    for paragraph in paragraphs:
        taken.append(" ".join(paragraph.split()[:words]))
        words -= len(paragraph.split())
        if words <= 0:
            return taken
    raise SystemExit("The essays hold too few words.")


def megabytes(field: str) -> float:
    found = re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(found[1]) / 1024 if found else 0.0


def measure_here(small: Path, file: Path) -> None:
    """Prints the least time of a few runs, and the memory that they add to a warm process."""
    prepare(extract(small.read_bytes()))
    prepare(extract(_FOREIGN.encode()))  # loads the language model
    data = file.read_bytes()
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    before, times = megabytes("VmRSS"), []
    for _ in range(9 if file == small else 3):
        start = time.process_time()
        extracted = extract(data)
        middle = time.process_time()
        prepare(extracted)
        times.append((time.process_time() - start, middle - start))
    print(json.dumps([*min(times), megabytes("VmHWM") - before]))


def measure(small: Path, file: Path) -> str:
    code = f"import sys, {__spec__.name} as s; s.measure_here(*map(s.Path, sys.argv[1:]))"
    total, reading, memory = json.loads(
        subprocess.check_output([sys.executable, "-c", code, small, file])
    )
    return f"{total * 1000:,.0f} ms ({reading * 1000:,.0f}), {memory:.0f} MB"


def illustrated(thesis: Path, size: int) -> bytes:
    """The PDF with photograph-sized pictures of noise, until it is this many bytes."""
    document, rng, side = pypdfium2.PdfDocument(thesis), random.Random(0), 600
    for number in range(size // (3 * side * side) + 1):
        bitmap = pypdfium2.PdfBitmap.new_native(side, side, pypdfium2.raw.FPDFBitmap_BGR)
        memoryview(bitmap.buffer).cast("B")[:] = rng.randbytes(len(bitmap.buffer))
        picture, page = pypdfium2.PdfImage.new(document), document[number]
        picture.set_bitmap(bitmap)
        picture.set_matrix(pypdfium2.PdfMatrix().scale(50, 50))
        page.insert_obj(picture)
        page.gen_content()
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()


def a_class(files: list[Path], students: int) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(students):
            file = files[number % len(files)]
            archive.write(file, f"student_{number}_{number + 9000}_essay{file.suffix}")
    return buffer.getvalue()


def through_reader(label: str, data: bytes) -> None:
    """As the command line and the worker read: the child's start and its time are included."""

    def cpu() -> float:
        child = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + child.ru_utime + child.ru_stime

    start = cpu()
    with Reader() as reader:
        assessed = [not prepare(reader.extract(m.data)).refusal for m in unpack("file", data)]
    size, seconds = len(data) / limits.MB, cpu() - start
    print(f"{label}, {size:.0f} MB: {seconds:.1f} s, {sum(assessed)} of {len(assessed)} assessed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="JSON Lines with `id` and `text`")
    parser.add_argument("--folder", type=Path, required=True, help="where the files are kept")
    options = parser.parse_args()

    paragraphs = essays.paragraphs("\n".join(essays.sample([options.data], 100, 0).values()))
    texts = {str(size): opening(paragraphs, size) for size in SIZES}
    saved = {kind: list(producers.save(kind, texts, options.folder).values()) for kind in KINDS}
    saved = {"TXT": [options.folder / f"{size}.txt" for size in texts]} | saved
    for file, text in zip(saved["TXT"], texts.values(), strict=True):
        file.write_text("\n\n".join(text), encoding="utf-8")

    print("| Format |", *(f"{size:,} words |" for size in SIZES))
    for kind, files in saved.items():
        print(f"| {kind} |", *(f"{measure(files[0], file)} |" for file in files), flush=True)
    thesis = saved["PDF, LibreOffice, double-spaced"][-1]
    through_reader("An illustrated thesis", illustrated(thesis, 50 * limits.MB))
    through_reader("A class's ZIP", a_class([files[0] for files in saved.values()], 1_000))


if __name__ == "__main__":
    main()
