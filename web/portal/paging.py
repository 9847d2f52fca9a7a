"""Which page of a list was asked for."""

from flask import abort, request

SIZE = 50


def page_number() -> int:
    number = request.args.get("page", 1, type=int)
    return number if 1 <= number <= 1_000_000 else abort(404)
