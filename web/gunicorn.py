"""Gunicorn's settings: `gunicorn --config python:web.gunicorn --bind ADDRESS`."""

wsgi_app = "web.wsgi:app"
workers = 2
threads = 4
graceful_timeout = 5
loglevel = "warning"
control_socket_disable = True
preload_app = True  # a wrong setting is reported once, and the processes share their memory
