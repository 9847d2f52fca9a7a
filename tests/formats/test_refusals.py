import gzip
import random
import zipfile

import pytest

from detectllm.text import limits
from detectllm.text.formats import extract
from tests.formats.files import (
    PARAGRAPHS,
    PICTURE,
    SAMPLES,
    TRANSITIONAL,
    docx,
    lines,
    odt,
    pdf,
    refusal_of,
    text,
    wrap,
    zipped,
)

OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
ENTITY = (
    f'<!DOCTYPE d [<!ENTITY e "words">]><w:document xmlns:w="{TRANSITIONAL}">'
    "<w:body><w:p><w:r><w:t>&e;</w:t></w:r></w:p></w:body></w:document>"
)


def odf(kind):
    files = {"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": "<a/>"}
    return zipped(files, zipfile.ZIP_STORED)


def word(document):
    return zipped({"[Content_Types].xml": "<Types/>", "word/document.xml": document})


CASES = {
    "doc": ((SAMPLES / "old.doc").read_bytes(), "unsupported_type", "Save As > Word Document"),
    "pages": (zipped({"Index/Document.iwa": "x"}), "unsupported_type", "Export To > Word"),
    "gdoc": (b'{"": "", "doc_id": "1"}', "unsupported_type", "File > Download"),
    "xlsx": (zipped({"[Content_Types].xml": "", "xl/a": ""}), "unsupported_type", "spreadsheet"),
    "pptx": (zipped({"[Content_Types].xml": "", "ppt/a": ""}), "unsupported_type", "slide"),
    "ods": (odf("spreadsheet"), "unsupported_type", "spreadsheet"),
    "epub": (zipped({"mimetype": "", "META-INF/container.xml": ""}), "unsupported_type", "e-book"),
    "jpeg": (b"\xff\xd8\xff\xe0 JFIF", "unsupported_type", "picture"),
    "gzip": (gzip.compress(b"essay"), "unsupported_type", "as a ZIP"),
    "zip": (zipped({"a.txt": "essay"}), "unsupported_type", "files inside"),
    "xml": (b'<?xml version="1.0"?><pkg:package/>', "unsupported_type", "XML"),
    "noise": (random.Random(0).randbytes(4000), "unsupported_type", "cannot be read"),
    "wrapped docx": (docx("<w:altChunk/>"), "unsupported_type", "save it again"),
    "locked pdf": ((SAMPLES / "password.pdf").read_bytes(), "encrypted", "password"),
    "locked docx": (OLE + "EncryptedPackage\0".encode("utf-16-le"), "encrypted", "password"),
    "locked odt": (odt("", manifest="<f><encryption-data/></f>"), "encrypted", "password"),
    "scan": (pdf(PICTURE, PICTURE), "no_text_layer", "scan"),
    "stamped scan": (pdf(PICTURE + text(9, 780, "Scanned by phone")), "no_text_layer", "scan"),
    "scan behind a cover": (pdf(lines(wrap(PARAGRAPHS[0])), PICTURE), "no_text_layer", "scan"),
    "photo in docx": (docx("<w:p/>", files={"word/media/1.png": ""}), "no_text_layer", "pictures"),
    "nameless glyphs": (pdf(text(72, 99, "\1\3\4\5 \6\7\1\3 \4\5\6")), "no_text_layer", "fonts"),
    "pdf header alone": (b"%PDF-1.7\nrubbish", "damaged", "sent again"),
    "zeros": (bytes(5000), "damaged", "sent again"),
    "broken xml": (word("<w:document><w:body>"), "damaged", "sent again"),
    "entities": (word(ENTITY), "damaged", "sent again"),
    "deep docx": (docx("<w:sdt>" * 300 + "</w:sdt>" * 300), "too_large", "200 levels"),
    "deeper docx": (docx("<w:sdt>" * 9000 + "</w:sdt>" * 9000), "too_large", "200 levels"),
    "deep html": (b"<div>" * 9000 + b"essay", "too_large", "200 levels"),
    "deep rtf": (b"{\\rtf1" + b"{" * 300, "too_large", "200 levels"),
    "many pages": (pdf(*[""] * (limits.MAX_PAGES + 1)), "too_large", "2,000 pages"),
}


@pytest.mark.parametrize("case", CASES)
def test_a_refusal_names_the_cause(case):
    data, reason, words = CASES[case]
    refusal = refusal_of(data)
    assert refusal.reason == reason
    assert words in refusal.message


@pytest.mark.parametrize("limit", ["MAX_WORDS", "MAX_CHARACTERS", "MAX_FILE_BYTES"])
@pytest.mark.parametrize(
    "file", sorted(SAMPLES.glob("whole/libreoffice.*")), ids=lambda f: f.suffix
)
def test_limits_hold_in_every_format(monkeypatch, limit, file):
    monkeypatch.setattr(limits, limit, 300)
    assert refusal_of(file.read_bytes()).reason == "too_large"


def test_a_part_that_would_unpack_too_far_is_not_unpacked(monkeypatch):
    monkeypatch.setattr(limits, "MAX_XML_BYTES", limits.MB)
    assert "unpacks to more than 1 MB" in refusal_of(docx(" " * limits.MB)).message


def test_nesting_just_within_the_limit_is_read():
    depth = limits.MAX_MARKUP_DEPTH - 6
    body = "<w:sdt>" * depth + "<w:p><w:r><w:t>Deep.</w:t></w:r></w:p>" + "</w:sdt>" * depth
    for data in (
        docx(body),
        b"<div>" * depth + b"Deep.",
        b"{\\rtf1" + b"{" * depth + b"Deep.}" + b"}" * depth,
    ):
        assert extract(data).text == "Deep."
