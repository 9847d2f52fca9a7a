"""Signing in and out, and the guard in front of every page."""

from flask import Blueprint, current_app, g, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFError

from detectllm.services import users
from web.bodies import submission_limits
from web.current import context

blueprint = Blueprint("access", __name__)


def guard() -> ResponseReturnValue | None:
    g.user = users.signed_in(context(), session["key"]) if "key" in session else None
    if g.user:
        with submission_limits():
            _check_csrf()
    elif request.endpoint == "access.sign_in":
        _check_csrf()
    else:
        if request.method == "GET":
            session["next"] = request.script_root + request.path
        return redirect(url_for("access.sign_in"))
    return None


def _check_csrf() -> None:
    try:
        current_app.extensions["csrf"].protect()
    except CSRFError:
        raise CSRFError("This form has expired. Go back, reload the page and try again.") from None


@blueprint.route("/sign-in", methods=["GET", "POST"])
def sign_in() -> ResponseReturnValue:
    if request.method != "POST":
        return redirect(url_for("submissions.index")) if g.user else _form()
    try:
        key = users.sign_in(context(), request.form["name"], request.form["password"])
    except users.Throttled:
        return _form(f"Too many attempts. Try again in {users.LOCK_MINUTES} minutes."), 429
    if not key:
        return _form("That name and password do not match."), 403
    target = session.get("next", url_for("submissions.index"))
    session.clear()
    session["key"] = key
    return redirect(target, 303)


@blueprint.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    users.sign_out(context(), session["key"])
    session.clear()
    return redirect(url_for(".sign_in"), 303)


def _form(error: str | None = None) -> str:
    return render_template("sign_in.html", error=error, no_users=not users.any_exist(context()))
