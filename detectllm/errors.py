"""Faults that an operator can fix. Entry points print them as one line, with no traceback."""


class SetupError(Exception):
    """A setting, a model or a service is wrong or missing. The message names the fix."""
