"""The connections that an entry point makes once and hands to every service."""

from sqlalchemy.orm import sessionmaker

from detectllm.db.connection import connect
from detectllm.local.addresses import database_url, redis_url
from detectllm.services.queues import Queues
from detectllm.settings.service import Settings


class Context:
    """Nothing connects until it is used."""

    def __init__(self, settings: Settings, *, redis_timeout: float = 1) -> None:
        self.settings = settings
        self.engine = connect(database_url(settings))
        self.transaction = sessionmaker(self.engine, expire_on_commit=False).begin
        self.queues = Queues(redis_url(settings), redis_timeout)
