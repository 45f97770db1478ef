"""The network's weights and its forward pass."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch.nn import functional

Weights = dict[str, torch.Tensor]


def initial(
    slopes: np.ndarray,
    intercepts: np.ndarray,
    n_rows: int,
    widths: list[int] | None,
    hidden: Sequence[int],
    rng: np.random.Generator,
) -> dict[str, np.ndarray]:
    """Weights that start near this linear model. All categories share one table of zeros.

    For embeddings it is padded to the largest width. The padding's outgoing weights start at zero
    too, so neither ever gets a gradient.
    """
    n_numeric, n_outputs = slopes.shape
    width = hidden[0] if widths is None else max(widths, default=0)
    used = np.concatenate([np.ones(n_numeric), *(np.arange(width) < w for w in widths or ())])
    state = {"table": np.zeros((n_rows, width)), "skip": np.zeros((len(used), n_outputs))}
    for layer, (inputs, outputs) in enumerate(pairwise([len(used), *hidden, n_outputs])):
        bound = max(inputs, 1) ** -0.5
        state[f"weight{layer}"] = rng.uniform(-bound, bound, (inputs, outputs))
        state[f"bias{layer}"] = rng.uniform(-0.1, 0.1, outputs)
    state["weight0"][used == 0] = 0
    state[f"weight{len(hidden)}"] *= 0.1
    state["skip"][:n_numeric], state[f"bias{len(hidden)}"] = slopes, intercepts
    return {name: values.astype(np.float32) for name, values in state.items()}


def forward(
    weights: Weights, x: torch.Tensor, rows: torch.Tensor, embedded: bool, dropout: float = 0.0
) -> torch.Tensor:
    """Outputs for numeric inputs `x`, and a row of the table per example and category."""
    looks_up = rows.shape[1] > 0
    if looks_up:
        vectors = weights["table"].index_select(0, rows.flatten()).view(*rows.shape, -1)
    if looks_up and embedded:
        x = torch.cat([x, vectors.flatten(1)], dim=1)
    h = torch.addmm(weights["bias0"], x, weights["weight0"])
    if looks_up and not embedded:
        h = h + vectors.sum(dim=1)
    for layer in range(1, len(weights) // 2 - 1):
        h = functional.dropout(h.relu_(), dropout)
        h = torch.addmm(weights[f"bias{layer}"], h, weights[f"weight{layer}"])
    return torch.addmm(h, x, weights["skip"])


def loss(outputs: torch.Tensor, y: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    if outputs.shape[1] == 1:
        return torch.dot((outputs[:, 0] - y).square(), weight) / len(y)
    return torch.dot(functional.cross_entropy(outputs, y, reduction="none"), weight) / len(y)
