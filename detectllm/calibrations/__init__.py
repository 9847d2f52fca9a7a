"""Reading and writing calibrations. `default.json` is the one that ships; see its NOTICE.md."""

import hashlib
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from detectllm.errors import SetupError, first_fault
from detectllm.scoring.calibration import Calibration
from detectllm.settings.engine import EngineSettings

SCHOOL_FILE = "calibration.json"
_JSON = TypeAdapter(Calibration)


def shipped() -> Calibration:
    return _JSON.validate_json(files(__name__).joinpath("default.json").read_bytes())


def in_force(settings: EngineSettings) -> Calibration:
    """The configured file; else the school's own, if it has made one; else the shipped one."""
    own = settings.home / SCHOOL_FILE
    try:
        path = settings.calibration or (own if own.exists() else None)
        return _JSON.validate_json(path.read_bytes()) if path else shipped()
    except OSError as error:
        raise SetupError(f"Cannot read {error.filename}: {error.strerror}.") from None
    except ValidationError as error:
        raise SetupError(f"{path} is not a calibration ({first_fault(error)}).") from None


def save(calibration: Calibration, path: Path) -> Calibration:
    """Writes it under its name plus a digest of its contents, and returns it so named."""
    digest = hashlib.sha256(_JSON.dump_json(calibration)).hexdigest()[:10]
    named = replace(calibration, name=f"{calibration.name}-{digest}")
    draft = path.with_name(f"{path.name}.draft")
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft.write_bytes(_JSON.dump_json(named) + b"\n")
        draft.replace(path)
    except OSError as error:
        raise SetupError(f"Cannot write {path}: {error.strerror}.") from None
    return named
