"""What a file is, by its content. Names and extensions are too often wrong."""

import re
from collections.abc import Collection

from detectllm.text import limits
from detectllm.text.formats import refusals
from detectllm.text.formats.plain import decode
from detectllm.text.refusal import Reason, Refusal

ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_HEAD_BYTES = 8192

_ASK = "Ask for the essay as DOCX, ODT, PDF, RTF, HTML or plain text."
_UNSUPPORTED = {
    "doc": "This is an old Word file (.doc). In Word, choose File > Save As > "
    "Word Document (.docx), and submit that.",
    "pages": "This is an Apple Pages, Keynote or Numbers file. In Pages, choose File > "
    "Export To > Word, and submit that.",
    "gdoc": "This is a link to a Google document, not the document. In Google Docs, choose "
    "File > Download > Microsoft Word (.docx), and submit that.",
    "spreadsheet": f"This is a spreadsheet. {_ASK}",
    "slides": f"This is a slide presentation. {_ASK}",
    "epub": f"This is an e-book. {_ASK}",
    "picture": f"This is a picture. {_ASK}",
    "archive": "This is an archive of a kind that cannot be opened. Pack the files as a ZIP.",
    "zip": "This is a ZIP archive, not one document. Submit the files inside it.",
    "markup": f"This is an XML file, a saved e-mail or a web archive. {_ASK}",
    "other": f"This type of file cannot be read. {_ASK}",
}
_SIGNATURES = {
    "picture": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|....ftyp(hei|mif|avif)",
    "archive": rb"Rar!\x1a|7z\xbc\xaf|\x1f\x8b|BZh\d1AY|\xfd7zXZ|.{257}ustar[\0 ]",
    "gdoc": rb'\s*\{.{0,500}"doc_id"\s*:',
    "other": rb"%!PS|\xffWPC|bplist",
}
_OLE_STREAMS = {"WordDocument": "doc", "Workbook": "spreadsheet", "PowerPoint Document": "slides"}
_ODF_KINDS = {"text": "odt", "spreadsheet": "spreadsheet", "presentation": "slides"}

_PDF = re.compile(rb"%PDF-\d\.\d\s*(%|\d+ \d+ obj|$)")
_RTF = re.compile(rb"(\xef\xbb\xbf)?\s*\{\\(rtf|pard)")
_HTML = re.compile(
    r"(?>\s+|<\?xml[^>]*>|<!--.*?-->)*+<(!doctype\s+html|(html|head|body|meta|title|style|link|div"
    r"|p|h[1-6]|span|article|section|main|header|table|[uo]l|blockquote|pre|br|img|font|center"
    r"|a|b|i|u|em|strong)[\s/>])",
    re.IGNORECASE | re.DOTALL,
)
_PARAGRAPH_TAGS = re.compile(r"</(p|div)>\s*<\1[\s>]", re.IGNORECASE)
_PAGE_TAGS = re.compile(r"<(!doctype|html|head|body|meta|style|script)[\s>]", re.IGNORECASE)
_LAYOUT_TAGS = re.compile(r"<br[\s/>]|</?(p|div|span|pre|td|li|blockquote)[\s>]", re.IGNORECASE)
_EMPTY_LINE = re.compile(r"\n\s*\n")
_OTHER_MARKUP = re.compile(r"\s*<\?xml|(From: .*\n(.+\n){0,9})?MIME-Version: ")
_CONTROL = re.compile("[\0-\x08\x0e-\x19\x1c-\x1f]")


def recognise(data: bytes) -> str:
    """One of "pdf", "rtf", "html", "text" and "package" (any ZIP). Refuses the rest."""
    if len(data) > limits.MAX_FILE_BYTES:
        raise refusals.too_big()
    head = data[:_HEAD_BYTES]
    if head.startswith(ZIP_SIGNATURES):
        return "package"
    if head.startswith(_OLE_SIGNATURE):
        raise _ole_refusal(data)
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            raise unsupported(kind)
    if head.startswith(b"%PDF-") or _PDF.search(head[:1024]):
        return "pdf"
    if _RTF.match(head):
        return "rtf"
    if head and not any(head):
        raise refusals.damaged("file")
    opening = decode(head).rstrip("\0")
    if len(_CONTROL.findall(opening)) > 2 + len(opening) // 50:
        raise unsupported("other")
    if _HTML.match(opening):
        return "text" if _is_markdown(opening) else "html"
    if _OTHER_MARKUP.match(opening):
        raise unsupported("markup")
    return "html" if _PARAGRAPH_TAGS.search(opening) and "`" not in opening else "text"


def _is_markdown(opening: str) -> bool:
    """A centred title or a logo in HTML, above paragraphs that only empty lines set apart."""
    _, *rest = _EMPTY_LINE.split(opening.strip())
    return len(rest) > 1 and not (_PAGE_TAGS.search(opening) or any(map(_LAYOUT_TAGS.search, rest)))


def package_kind(names: Collection[str], head: bytes) -> str:
    """What a ZIP with these members is: "docx", "odt", another document, or a plain "zip"."""
    if "[Content_Types].xml" in names:
        folders = {name.partition("/")[0] for name in names}
        kinds = {"word": "docx", "xl": "spreadsheet", "ppt": "slides"}
        return next((kind for folder, kind in kinds.items() if folder in folders), "other")
    if "mimetype" in names and "META-INF/container.xml" in names:
        return "epub"
    if "content.xml" in names and ("mimetype" in names or "META-INF/manifest.xml" in names):
        stated = re.search(rb"opendocument\.(text|spreadsheet|presentation|graphics)", head[:128])
        return _ODF_KINDS.get(stated[1].decode(), "other") if stated else "odt"
    if "encrypted-package" in names:
        return "odt"
    if (
        "Index/Document.iwa" in names
        or "Index.zip" in names
        or "buildVersionHistory.plist" in names
    ):
        return "pages"
    return "zip"


def unsupported(kind: str) -> Refusal:
    return Refusal(Reason.UNSUPPORTED_TYPE, _UNSUPPORTED[kind])


def _ole_refusal(data: bytes) -> Refusal:
    """Office wraps both its old formats and its password-protected new ones in this container."""

    def has_stream(name: str) -> bool:
        return f"{name}\0".encode("utf-16-le") in data

    if has_stream("EncryptedPackage"):
        return refusals.encrypted("Office file")
    return unsupported(next((k for name, k in _OLE_STREAMS.items() if has_stream(name)), "other"))
