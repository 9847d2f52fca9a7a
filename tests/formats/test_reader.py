import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from detectllm.text import limits
from detectllm.text.formats import Reader, ReaderError, extract
from detectllm.text.refusal import Refusal
from tests.formats.files import SAMPLES, docx

FILE = SAMPLES / "prose" / "libreoffice-revised.docx"
GOOD = FILE.read_bytes()


def child(reader):
    return reader._child.process


def test_results_and_refusals_cross_unchanged_from_one_child():
    with Reader() as reader:
        assert reader.extract(GOOD) == extract(GOOD)
        process = child(reader)
        with pytest.raises(Refusal, match="password") as caught:
            reader.extract((SAMPLES / "password.pdf").read_bytes())
        assert caught.value.reason == "encrypted"
        assert child(reader) is process
    assert process.poll() is not None


def test_threads_get_their_own_results():
    pages = [f"<p>Essay {number}.</p>".encode() for number in range(40)]
    with Reader() as reader, ThreadPoolExecutor(8) as pool:
        texts = [extracted.text for extracted in pool.map(reader.extract, pages)]
    assert texts == [f"Essay {number}." for number in range(40)]


@pytest.mark.parametrize(
    ("caps", "cause"),
    [({"seconds": 0.3}, "0.3 seconds"), ({"memory": 300 * limits.MB}, "300 MB of memory")],
)
def test_a_file_that_exhausts_the_parser_costs_only_itself(caps, cause):
    with Reader(**caps) as reader:
        with pytest.raises(Refusal, match=cause) as caught:
            reader.extract(docx("<w:p/>" * 5_000_000))
        assert caught.value.reason == "too_large"
        assert reader.extract(GOOD) == extract(GOOD)


def test_a_child_that_is_stuck_without_working_is_replaced():
    with Reader(seconds=0.2) as reader:
        reader.extract(b"<p>Start.")
        os.kill(child(reader).pid, signal.SIGSTOP)
        assert reader.extract(b"<p>Next.").text == "Next."


def test_a_child_killed_from_outside_is_not_the_next_file_s_fault():
    with Reader() as reader:
        reader.extract(GOOD)
        child(reader).kill()
        assert reader.extract(GOOD) == extract(GOOD)


@pytest.mark.parametrize("python", ["/bin/false", "/no/such/python"])
def test_a_child_that_cannot_start_is_our_fault_and_text_needs_none(monkeypatch, python):
    monkeypatch.setattr(sys, "executable", python)
    with Reader() as reader:
        assert reader.extract(b"Plain text.").text == "Plain text."
        with pytest.raises(ReaderError, match="did not start"):
            reader.extract(GOOD)


@pytest.mark.parametrize("as_file", [True, False])
def test_a_script_needs_no_main_guard_and_need_not_close(tmp_path, as_file):
    source = (
        "from detectllm.text.formats import Reader\nreader = Reader()\n"
        "print(reader.extract(b'<p>Once.').text)\n"
    )
    script = tmp_path / "script.py"
    script.write_text(source)
    done = subprocess.run(
        [sys.executable, script if as_file else "-"],
        input=source,
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])},
    )
    assert (done.stdout, done.stderr) == ("Once.\n", "")
