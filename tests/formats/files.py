"""Small files of each format, built to hold one thing that word processors write."""

import io
import textwrap
import zipfile
from pathlib import Path

import pytest

from detectllm.text.formats import extract
from detectllm.text.refusal import Refusal

SAMPLES = Path(__file__).parent / "samples"
PROSE = (SAMPLES / "prose.txt").read_text(encoding="utf-8")
PARAGRAPHS = [p.replace("’", "'").replace("—", ", ") for p in PROSE.split("\n\n")]

TRANSITIONAL = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
STRICT = "http://purl.oclc.org/ooxml/wordprocessingml/main"


def marked(extracted):
    return [(m.role.value, extracted.text[m.start : m.end]) for m in extracted.marked]


def hidden(extracted):
    return sum(finding.count for finding in extracted.findings if finding.kind == "hidden_text")


def refusal_of(data):
    with pytest.raises(Refusal) as caught:
        extract(data)
    return caught.value


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def docx(body, *, namespace=TRANSITIONAL, main="document.xml", files=None, **parts):
    def links(targets):
        items = (f'<Relationship Type="x/{kind}" Target="{to}"/>' for kind, to in targets.items())
        return f"<Relationships>{''.join(items)}</Relationships>"

    def part(name, xml):
        return f'<w:{name} xmlns:w="{namespace}" xmlns:mc="mc" xmlns:m="m">{xml}</w:{name}>'

    return zipped(
        {
            "[Content_Types].xml": "<Types/>",
            "_rels/.rels": links({"officeDocument": f"/word/{main}"}),
            f"word/_rels/{main}.rels": links({name: f"{name}.xml" for name in parts}),
            f"word/{main}": part("document", f"<w:body>{body}</w:body>"),
            **{f"word/{name}.xml": part(name, xml) for name, xml in parts.items()},
            **(files or {}),
        }
    )


def odt(body, styles="", manifest=""):
    names = {n: n for n in ("office", "text", "style", "table")}
    names |= {"fo": "xsl-fo-compatible", "draw": "drawing"}
    spaces = " ".join(
        f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for prefix, name in names.items()
    )
    content = (
        f"<office:document-content {spaces}><office:automatic-styles>{styles}"
        f"</office:automatic-styles><office:body><office:text>{body}</office:text></office:body>"
        "</office:document-content>"
    )
    files = {
        "mimetype": "application/vnd.oasis.opendocument.text",
        "content.xml": content,
        "META-INF/manifest.xml": f"<manifest>{manifest}</manifest>",
    }
    return zipped(files, zipfile.ZIP_STORED)


PICTURE = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q "


def text(x, y, string, size=12, font="Roman", state=""):
    """One line of a PDF, `y` points below the top of the page."""
    string = string.replace("(", r"\(").replace(")", r"\)")
    return f"q BT {state} /{font} {size} Tf {x} {792 - y} Td ({string}) Tj ET Q "


def lines(strings, x=72, y=100, pitch=14, **options):
    return "".join(text(x, y + pitch * i, line, **options) for i, line in enumerate(strings))


def wrap(paragraph, width=85):
    return textwrap.wrap(paragraph, width)


def pdf(*pages):
    fonts = {"Roman": "Times-Roman", "Bold": "Times-Bold", "Mono": "Courier"}
    encoding = "<< /BaseEncoding /WinAnsiEncoding /Differences [126 /uni200B] >>"  # in place of ~
    resources = "".join(
        f"/{name} << /Type /Font /Subtype /Type1 /BaseFont /{font} /Encoding {encoding} >>"
        for name, font in fonts.items()
    )
    kids = " ".join(f"{3 + 2 * i} 0 R" for i in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} /MediaBox [0 0 612 792] "
        f"/Resources << /Font << {resources} >> >> >>",
    ]
    for drawing in pages:
        objects.append(f"<< /Type /Page /Parent 2 0 R /Contents {len(objects) + 2} 0 R >>")
        objects.append(f"<< /Length {len(drawing)} >>\nstream\n{drawing}\nendstream")
    body, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    size = len(objects) + 1
    trailer = f"trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF\n"
    return f"{body}xref\n0 {size}\n{table}{trailer}".encode("cp1252")
