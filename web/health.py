"""Probes for a load balancer or a monitor."""

from flask import Blueprint
from flask.typing import ResponseReturnValue

from detectllm.services import health
from web.current import context

blueprint = Blueprint("health", __name__)


@blueprint.get("/healthz")
def alive() -> ResponseReturnValue:
    return {"alive": True}


@blueprint.get("/readyz")
def ready() -> ResponseReturnValue:
    checks = health.checks(context())
    return checks, 200 if all(checks.values()) else 503
