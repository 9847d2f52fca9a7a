"""Faults that an operator can fix. Entry points print them as one line, with no traceback."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class SetupError(Exception):
    """A setting, a model or a service is wrong or missing. The message names the fix."""


def first_fault(error: "ValidationError") -> str:
    """Where a file's contents first go wrong, and how. It quotes no value."""
    fault = error.errors()[0]
    return ": ".join([*map(str, fault["loc"]), fault["msg"]])
