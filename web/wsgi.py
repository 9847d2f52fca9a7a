"""The WSGI entry point."""

from detectllm.services import logs
from detectllm.services.context import Context
from detectllm.services.startup import exit_on_setup_error
from detectllm.settings.service import Settings
from web.app import create_app

logs.configure("web")
with exit_on_setup_error():
    app = create_app(Context(Settings.load()))
