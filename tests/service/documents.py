"""Things to hand in."""

import io
import random
import zipfile
from pathlib import Path

SAMPLES = [
    path.read_text() for path in sorted((Path(__file__).parents[1] / "samples").glob("*.txt"))
]
NOTE = "I am sorry, but my essay will be late again."


def essay(number=0, words=120):
    """The start of a sample. Short, because each one is perturbed."""
    return " ".join(SAMPLES[number % len(SAMPLES)].split()[: words + number // len(SAMPLES)])


def long_essay():
    """Over 1,500 words, with no passage twice."""
    shuffled = [" ".join(random.Random(0).sample(w := each.split(), len(w))) for each in SAMPLES]
    return "\n\n".join(SAMPLES + shuffled)


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def docx(text):
    main = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    package = "http://schemas.openxmlformats.org/package/2006"
    office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"
    kind = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
    return zipped(
        {
            "[Content_Types].xml": f'<Types xmlns="{package}/content-types">'
            f'<Override PartName="/word/document.xml" ContentType="{kind}"/></Types>',
            "_rels/.rels": f'<Relationships xmlns="{package}/relationships">'
            f'<Relationship Id="a" Type="{office}" Target="word/document.xml"/></Relationships>',
            "word/document.xml": f'<w:document xmlns:w="{main}"><w:body>'
            f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p></w:body></w:document>",
        }
    )


def pdf(*, encrypted=False):
    """One page that holds only a picture, as a scanner makes it."""
    drawing = "600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI"
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents 4 0 R >>",
        f"<< /Length {len(drawing)} >>\nstream\n{drawing}\nendstream",
        f"<< /Filter /Standard /V 1 /R 2 /P -4 /O <{'ab' * 32}> /U <{'cd' * 32}> >>",
    ]
    body, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, each in enumerate(objects, start=1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{each}\nendobj\n"
    lock = "/Encrypt 5 0 R /ID [<01> <01>]" if encrypted else ""
    trailer = f"trailer\n<< /Size 6 /Root 1 0 R {lock} >>\nstartxref\n{len(body)}\n%%EOF\n"
    return f"{body}xref\n0 6\n{table}{trailer}".encode()
