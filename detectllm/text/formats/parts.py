"""The XML parts of DOCX and ODT files."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from lxml import etree

from detectllm.text import limits
from detectllm.text.formats import refusals
from detectllm.text.formats.package import Package

Element: TypeAlias = Any  # lxml ships no types

_LONGEST_STYLE_CHAIN = 20


def read_part(package: Package, name: str) -> Element | None:
    entry = package.by_name.get(name)
    if entry is None:
        return None
    if entry.file_size > limits.MAX_XML_BYTES:
        raise refusals.too_complex(f"unpacks to more than {limits.MAX_XML_BYTES // limits.MB} MB")
    parser = etree.XMLParser(
        resolve_entities=False, huge_tree=True, remove_comments=True, remove_pis=True
    )
    try:
        root = etree.fromstring(package.read(entry), parser)
    except etree.XMLSyntaxError as error:
        raise parse_failure(error) from None
    if next(root.iter(etree.Entity), None) is not None:  # no word processor defines any
        raise refusals.damaged("document")
    check_depth(root)
    return root


def parse_failure(error: etree.XMLSyntaxError) -> Exception:
    if error.code == etree.ErrorTypes.ERR_NO_MEMORY:
        return MemoryError()
    return refusals.too_deep() if "Excessive depth" in error.msg else refusals.damaged("document")


def check_depth(root: Element) -> None:
    if root.xpath(f"boolean({'/'.join('*' * limits.MAX_MARKUP_DEPTH)})"):
        raise refusals.too_deep()


def local_name(element: Element) -> str:
    name: str = element.tag.rpartition("}")[2]
    return name


def inherit(
    name: str | None,
    styles: Mapping[str, Element],
    parent_of: Callable[[Element], str | None],
    changes_of: Callable[[Element], dict[str, Any]],
) -> dict[str, Any]:
    """What a named style changes, with all that it takes from the styles that it is based on."""
    changes: dict[str, Any] = {}
    for _ in range(_LONGEST_STYLE_CHAIN):
        if name is None or name not in styles:
            break
        changes = changes_of(styles[name]) | changes
        name = parent_of(styles[name])
    return changes
