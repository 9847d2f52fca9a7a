"""Turns hidden states into logits whose ranks survive reduced precision."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from detectllm.inference.device import Placement
from detectllm.inference.layers import Linear

EXTRA_COLUMNS = 8  # one is used; the rest keep the rows aligned for the matrix kernels


class Head:
    """The output layer, giving each row's logits less (about) the observed token's.

    bfloat16 has eight bits, so plain logits tie, and LRR moves by up to 10%. A constant added to
    a row changes neither probabilities nor ranks, and that is used twice. Weights that have to
    be rounded lose their mean first, so that no bits are spent on it. And the observed token's
    logit is taken out inside the product, where sums are float32: rivals close to that token
    then land near zero, where bfloat16 is fine-grained.
    """

    def __init__(self, layer: nn.Linear, placement: Placement) -> None:
        weight = layer.weight.detach().float()
        if not torch.equal(weight.to(placement.dtype).float(), weight):
            weight = weight - weight.mean(0)
        self.weight = functional.pad(weight.to(placement.dtype), (0, EXTRA_COLUMNS), value=1.0)
        bias = None if layer.bias is None else layer.bias - layer.bias.mean()
        self.linear = Linear(self.weight, bias, placement)

    def __call__(self, hidden: Tensor, observed: Tensor) -> Tensor:
        """[tokens, width] and [tokens] to [tokens, vocabulary]."""
        hidden = functional.pad(hidden.to(self.weight.device, torch.float32), (0, EXTRA_COLUMNS))
        rows = self.weight[observed.to(hidden.device)]
        hidden[:, -1] = -(hidden * rows).sum(-1)
        logits: Tensor = self.linear(hidden)
        return logits


def token_statistics(logits: Tensor, observed: Tensor) -> tuple[Tensor, Tensor]:
    """Log-probabilities [tokens, vocabulary]; and log p, rank and entropy as [tokens, 3]."""
    logits = logits.float()
    observed = observed.to(logits.device)[:, None]
    # Comparing into a float buffer is several times faster than summing booleans.
    spare = torch.gt(logits, logits.gather(1, observed), out=torch.empty_like(logits))
    rank = spare.sum(-1) + 1
    log_probs = logits.log_softmax(-1)
    # Some models forbid tokens with a logit of minus infinity, and 0 * inf is NaN.
    entropy = -torch.exp(log_probs, out=spare).mul_(log_probs).nansum(-1)
    return log_probs, torch.stack([log_probs.gather(1, observed)[:, 0], rank, entropy], -1)
