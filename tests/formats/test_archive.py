import zipfile

import pytest

from detectllm.text import limits
from detectllm.text.formats import Member, is_archive, student_of, unpack
from tests.formats.files import SAMPLES, docx, zipped


def outcome(data):
    return {m.name: m.refusal.reason if m.refusal else m.data for m in unpack("c.zip", data)}


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"essay",
        docx(""),
        (SAMPLES / "whole/pandoc.odt").read_bytes(),
        zipped({"Index.zip": ""}),
    ],
    ids=["empty", "text", "docx", "odt", "pages"],
)
def test_a_document_is_its_own_only_member(data):
    assert not is_archive(data)
    assert list(unpack("name", data)) == [Member("name", data)]


def test_members_are_named_by_their_path_without_litter():
    litter = ["__MACOSX/._a.txt", "x/.DS_Store", "Thumbs.db", "x/~$say.docx", ".~lock.a.odt#", "x/"]
    files = {"why? #2 é<b>.txt": "a", "x\\b.txt": "b", "x/in.zip": zipped({"c.txt": "c"})}
    data = zipped(files | dict.fromkeys(litter, ""))
    assert is_archive(data)
    assert outcome(data) == {
        "c.zip/why? #2 é<b>.txt": b"a",
        "c.zip/x/b.txt": b"b",
        "c.zip/x/in.zip/c.txt": b"c",
    }


def test_a_utf8_name_that_is_not_flagged_as_one():
    data = zipped({"ZoXXX.txt": "a"}).replace(b"ZoXXX", "Zoe\u0308".encode())
    assert outcome(data) == {"c.zip/Zoë.txt": b"a"}


def test_a_bad_member_costs_only_itself(monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 500)
    files = {
        "locked": "x",
        "corrupt": "first words",
        "big": "a" * 501,
        "cut.zip": zipped({"a": "b"})[:40],
    }
    files |= {"e.pages/Index.zip": "", "e.pages/preview.jpg": "", "good": "essay"}
    data = bytearray(zipped(files, zipfile.ZIP_STORED).replace(b"first", b"worst"))
    data[data.index(b"PK\x01\x02", data.index(b"essay")) + 8] |= 1
    assert outcome(bytes(data)) == {
        "c.zip/locked": "encrypted",
        "c.zip/corrupt": "damaged",
        "c.zip/big": "too_large",
        "c.zip/cut.zip": "damaged",
        "c.zip/e.pages": "unsupported_type",
        "c.zip/good": b"essay",
    }


def test_a_member_never_unpacks_past_its_stated_size():
    data = bytearray(zipped({"bomb": bytes(limits.MB)}))
    size = data.index(b"PK\x01\x02") + 24
    data[size : size + 4] = (10).to_bytes(4, "little")
    assert outcome(bytes(data)) == {"c.zip/bomb": "damaged"}


def test_compression_that_cannot_be_bounded_is_refused():
    assert outcome(zipped({"a": "b"}, zipfile.ZIP_BZIP2)) == {"c.zip/a": "unsupported_type"}


def test_nesting_stops_at_the_stated_depth():
    data = zipped({"essay": "deep"})
    for _ in range(limits.MAX_ARCHIVE_DEPTH - 1):
        data = zipped({"z": data})
    assert outcome(data) == {"c.zip/z/z/essay": b"deep"}
    assert outcome(zipped({"z": data})) == {"c.zip/z/z/z": "too_large"}


@pytest.mark.parametrize("limit", ["MAX_MEMBERS", "MAX_UNPACKED_BYTES", "MAX_ARCHIVE_BYTES"])
def test_an_archive_past_a_limit_is_refused_whole(monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 4)
    assert outcome(zipped(dict.fromkeys("abcde", "x"))) == {"c.zip": "too_large"}


def test_nested_archives_share_one_budget(monkeypatch):
    monkeypatch.setattr(limits, "MAX_MEMBERS", 5)
    inner = zipped({"a": "x", "b": "y"})
    assert list(outcome(zipped({"1": inner, "2": inner})).values()) == [b"x", b"y", "too_large"]


@pytest.mark.parametrize("files", [{}, {".DS_Store": ""}])
def test_an_empty_archive_says_so(files):
    assert outcome(zipped(files)) == {"c.zip": "too_short"}


@pytest.mark.parametrize(
    ("name", "student"),
    [
        ("submissions.zip/leeana_4021_887301_My essay.docx", "leeana (4021)"),
        ("submissions.zip/leeana_LATE_4021_887301_essay_2_3_b.pdf", "leeana (4021)"),
        ("submissions.zip/muñozjosé_17_text.html", "muñozjosé (17)"),
        ("submissions.zip/LATE_anon_aB3xZ_887301_essay.pdf", "anon (aB3xZ)"),
        ("s.zip/leeana_4021_887301_work.zip/moss_111_222_a.txt", "leeana (4021)"),
        ("ENG101-Essay-7.zip/Ana Lee_512_assignsubmission_file_/essay.docx", "Ana Lee (512)"),
        ("e.zip/Ana Lee_512_assignsubmission_onlinetext/onlinetext.html", "Ana Lee (512)"),
        ("e.zip/Participant_77_assignsubmission_file_my_essay.pdf", "Participant (77)"),
        ("essay_2026_03_final.docx", None),
        ("essay_101_2026_final.docx", None),
        ("ENG_101_300_essay.docx", None),
        ("class.zip/Ana Lee/essay.docx", None),
        ("", None),
    ],
)
def test_student_of(name, student):
    assert student_of(name) == student
