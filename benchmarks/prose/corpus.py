"""Essays from a folder of gzipped JSON Lines files, each row with `text` and perhaps `lang`."""

import argparse
import gzip
import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any


def essays(description: str | None) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each row with its file's name, from the folder named on the command line."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="read one essay in N")
    arguments = parser.parse_args()
    for path in sorted(arguments.folder.glob("*.jsonl.gz")):
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            for line in islice(lines, 0, None, arguments.every):
                yield path.name.partition(".")[0], json.loads(line)
