"""What a view needs from the app that is serving it."""

from flask import current_app

from detectllm.services.context import Context


def context() -> Context:
    found: Context = current_app.extensions["detectllm"]
    return found
