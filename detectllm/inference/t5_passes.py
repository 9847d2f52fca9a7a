"""T5's encoder and decoder steps: directly over its layers, or through transformers."""

import inspect
from typing import Any, Protocol

import torch
from torch import Tensor


class Decoding(Protocol):
    """A batch that has been encoded, and is decoded a token at a time."""

    def step(self, tokens: Tensor) -> Tensor:
        """The logits [rows, vocabulary] that follow `tokens` [rows]."""

    def keep(self, rows: Tensor) -> None:
        """Drops all other rows."""


def has_direct_path(model: Any) -> bool:
    """T5, T5 1.1, Flan-T5 and mT5 share one layout. A model on several GPUs needs transformers."""
    devices = {weight.device for weight in model.parameters()}
    return model.config.model_type in ("t5", "mt5") and len(devices) == 1


class StockDecoding:
    def __init__(self, model: Any, ids: Tensor, mask: Tensor, steps: int) -> None:
        self.model, self.mask = model, mask
        self.encoded = model.get_encoder()(input_ids=ids, attention_mask=mask)[0]
        renamed = "cache" in inspect.signature(type(model).forward).parameters
        self.cache_name = "cache" if renamed else "past_key_values"
        self.cache: Any = None

    def step(self, tokens: Tensor) -> Tensor:
        out = self.model(
            encoder_outputs=(self.encoded,),
            attention_mask=self.mask,
            decoder_input_ids=tokens[:, None],
            use_cache=True,
            return_dict=False,
            **{self.cache_name: self.cache},
        )
        logits: Tensor = out[0][:, -1]
        self.cache = out[1]
        return logits

    def keep(self, rows: Tensor) -> None:
        self.cache.batch_select_indices(rows.cpu())
        self.encoded, self.mask = self.encoded[rows.cpu()], self.mask[rows]


class DirectDecoding:
    """Keeps no cross-attention cache, whose reading would take most of each step.

    A head's scores are q·(K e) = (Kᵀq)·e over the encoder's states e, and its output is V applied
    to their weighted mean. So every layer and head attends to the one copy of those states.
    """

    def __init__(self, model: Any, ids: Tensor, mask: Tensor, steps: int) -> None:
        self.model, self.position = model, 0
        self.heads, self.width = model.config.num_heads, model.config.d_kv
        attention = model.decoder.block[0].layer[0].SelfAttention
        dtype = attention.q.dtype
        self.padding = torch.zeros_like(mask, dtype=dtype).masked_fill(~mask, -torch.inf)
        # On a CPU, a few rows at a time keep the attention scores in cache.
        rows = len(ids) if ids.is_cuda else max(1, 1024 // ids.shape[1])
        bias = model.encoder.block[0].layer[0].SelfAttention.compute_bias(*[ids.shape[1]] * 2)
        bias = bias.to(dtype).contiguous()
        pieces = zip(ids.split(rows), self.padding.split(rows), strict=True)
        self.encoded = torch.cat([self._encode(*piece, bias).to(dtype) for piece in pieces])
        self.transposed = self.encoded.mT.contiguous()
        self.bias = attention.compute_bias(steps, steps)[0].to(dtype)
        # [layer, key or value, row, head, step, width], grown as needed
        self.cache = self.encoded.new_empty(
            len(model.decoder.block), 2, len(ids), self.heads, 0, self.width
        )

    def _encode(self, ids: Tensor, padding: Tensor, bias: Tensor) -> Tensor:
        x: Tensor = self.model.encoder.embed_tokens(ids)
        bias = bias + padding[:, None, None]
        for block in self.model.encoder.block:
            own, feed = block.layer
            query, key, value = self._project(own, x)
            mixed = (query @ key.mT).add_(bias).softmax(-1) @ value
            x = feed(x + own.SelfAttention.o(mixed.transpose(1, 2).flatten(2)))
        out: Tensor = self.model.encoder.final_layer_norm(x)
        return out

    def _project(self, layer: Any, x: Tensor) -> list[Tensor]:
        """Queries, keys and values, each [rows, heads, tokens, width]."""
        attention = layer.SelfAttention
        x = layer.layer_norm(x).to(attention.q.dtype)
        return [
            each(x).unflatten(-1, (self.heads, -1)).transpose(1, 2).contiguous()
            for each in (attention.q, attention.k, attention.v)
        ]

    def step(self, tokens: Tensor) -> Tensor:
        model, at = self.model, self.position
        self.position += 1
        if at == self.cache.shape[-2]:
            self.cache = torch.nn.functional.pad(self.cache, (0, 0, 0, 16))
        # The cache is read whole, which needs no copy; the steps not yet taken are masked.
        bias = self.bias.new_full((self.heads, 1, self.cache.shape[-2]), -torch.inf)
        bias[:, 0, : at + 1] = self.bias[:, at, : at + 1]
        x = model.decoder.embed_tokens(tokens[:, None])
        for block, (keys, values) in zip(model.decoder.block, self.cache, strict=True):
            own, cross, feed = block.layer
            query, keys[:, :, at : at + 1], values[:, :, at : at + 1] = self._project(own, x)
            mixed = (query @ keys.mT).add_(bias).softmax(-1) @ values
            x = x + own.SelfAttention.o(mixed.flatten(1)[:, None])
            x = feed(x + self._attend_to_input(cross.EncDecAttention, cross.layer_norm(x)))
        x = model.decoder.final_layer_norm(x[:, 0])
        scaled = getattr(model.config, "scale_decoder_outputs", False)
        logits: Tensor = model.lm_head(x * x.shape[-1] ** -0.5 if scaled else x)
        return logits

    def _attend_to_input(self, attention: Any, x: Tensor) -> Tensor:
        keys, values = (
            each.weight.unflatten(0, (self.heads, -1)) for each in (attention.k, attention.v)
        )  # [heads, width, model width]
        query = attention.q(x).view(len(x), self.heads, -1).transpose(0, 1).contiguous() @ keys
        scores = query.transpose(0, 1).contiguous() @ self.transposed  # [rows, heads, tokens]
        mean = scores.add_(self.padding[:, None]).softmax(-1) @ self.encoded
        mixed = mean.transpose(0, 1).contiguous() @ values.mT  # [heads, rows, width]
        out: Tensor = attention.o(mixed.transpose(0, 1).flatten(1)[:, None])
        return out

    def keep(self, rows: Tensor) -> None:
        self.encoded, self.transposed = self.encoded[rows], self.transposed[rows]
        self.padding, self.cache = self.padding[rows], self.cache[:, :, rows]
