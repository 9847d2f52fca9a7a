"""Column types for the engine's own records."""

from typing import Any

import numpy as np
from pydantic import TypeAdapter
from sqlalchemy import Dialect, LargeBinary, TypeDecorator
from sqlalchemy.dialects.postgresql import JSONB

from detectllm.scoring.scores import TokenStats


class Json(TypeDecorator[Any]):
    """A value of any type that pydantic knows, as JSONB."""

    impl = JSONB(none_as_null=True)
    cache_ok = True

    def __init__(self, shape: Any) -> None:
        super().__init__()
        self.shape = shape
        self._adapter: TypeAdapter[Any] = TypeAdapter(shape)

    def process_bind_param(self, value: Any, dialect: Dialect) -> Any:
        return None if value is None else self._adapter.dump_python(value, mode="json")

    def process_result_value(self, value: Any, dialect: Dialect) -> Any:
        return None if value is None else self._adapter.validate_python(value)


class PackedStats(TypeDecorator[TokenStats]):
    """Per-token statistics, at 20 bytes a token."""

    impl = LargeBinary
    cache_ok = True

    FIELDS = (
        ("start", "<i4"),
        ("end", "<i4"),
        ("log_prob", "<f4"),
        ("rank", "<i4"),
        ("entropy", "<f4"),
    )

    def process_bind_param(self, value: TokenStats | None, dialect: Dialect) -> bytes | None:
        if value is None:
            return None
        return b"".join(getattr(value, name).astype(kind).tobytes() for name, kind in self.FIELDS)

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> TokenStats | None:
        if value is None:
            return None
        rows = np.frombuffer(value, "<i4").reshape(len(self.FIELDS), -1)
        columns = zip(self.FIELDS, rows, strict=True)
        return TokenStats(**{name: row.view(kind) for (name, kind), row in columns})
