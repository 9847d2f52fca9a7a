"""The Celery workers. `celery -A worker` finds the app in `worker.celery`."""
