"""The combined score: the verdict's models, and the calibration that was fitted for them."""

from collections.abc import Sequence

from detectllm.inference.causal import CausalModel
from detectllm.inference.pair import Pair
from detectllm.inference.reading import Progress, read
from detectllm.scoring.calibration import Assessment, Calibration, assess_combined
from detectllm.scoring.scores import TokenStats


class Judge:
    def __init__(self, base: CausalModel, chat: CausalModel, calibration: Calibration) -> None:
        assert calibration.combiner
        self.calibration = calibration
        self.pair = Pair(base, chat, calibration.combiner.layers, calibration.combiner.style)
        self.models = (base.info, chat.info)

    def assess(
        self, texts: Sequence[str], progress: Progress | None = None
    ) -> list[tuple[TokenStats, Assessment]]:
        """For each text of prose, the base model's statistics and the assessment."""
        encodings = self.pair.base.encode(texts)
        tables = read(self.pair.base, encodings, self.pair.measure, progress)
        return [
            (each.stats(table), assess_combined(self.calibration, text, each.start[1:], table))
            for text, each, table in zip(texts, encodings, tables, strict=True)
        ]
