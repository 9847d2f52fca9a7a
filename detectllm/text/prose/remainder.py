"""What is left of a document as parts of it are set aside."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from detectllm.text.document import Role, Stretch
from detectllm.text.prose.mapped import Mapped, Span, blank


@dataclass(slots=True)
class Remainder:
    """`text` is `whole.text` with spaces in place of whatever is not to be scored."""

    whole: Mapped
    text: str
    _aside: list[Stretch] = field(default_factory=list)

    def erase(self, spans: Iterable[Span]) -> None:
        """Drop formatting, which is not shown as left out."""
        self.text = blank(self.text, spans)

    def leave_out(self, stretches: list[Stretch]) -> None:
        self._aside += stretches
        self.erase((stretch.start, stretch.end) for stretch in stretches)

    def leave_out_as(self, role: Role, spans: list[Span]) -> None:
        self.leave_out([Stretch(start, end, role) for start, end in spans])

    def words_in(self, spans: Iterable[Span]) -> str:
        return " ".join(self.text[start:end] for start, end in spans)

    def left_out(self) -> tuple[Stretch, ...]:
        """In the source's offsets, in order, without overlap, and with like neighbours joined."""
        joined: list[Stretch] = []
        for stretch in sorted(self._aside, key=lambda s: (s.start, -s.end)):
            start, done = stretch.start, joined[-1].end if joined else 0
            if stretch.end <= done:
                continue
            if joined and joined[-1].role is stretch.role and not self.text[done:start].strip():
                start = joined.pop().start
            else:
                start = max(start, done)
            joined.append(Stretch(start, stretch.end, stretch.role))
        spans = self.whole.trace([(s.start, s.end) for s in joined])
        floors = [0, *(end for _, end in spans)]
        return tuple(
            Stretch(max(start, floor), end, stretch.role)
            for (start, end), floor, stretch in zip(spans, floors, joined, strict=False)
            if end > floor
        )
