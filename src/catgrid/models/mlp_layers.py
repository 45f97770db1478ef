"""The weights of `mlp`, its forward pass and its gradients."""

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


def look_up(table: torch.Tensor, rows: torch.Tensor, embedded: bool) -> torch.Tensor:
    """Each example's rows of the table: side by side if embedded, and otherwise summed."""
    vectors = table.index_select(0, rows.flatten()).view(*rows.shape, table.shape[1])
    return vectors.flatten(1) if embedded else vectors.sum(dim=1)


def forward(
    weights: Weights, x: torch.Tensor, found: torch.Tensor, embedded: bool, dropout: float = 0.0
) -> list[torch.Tensor]:
    """Each layer's input and lastly the outputs, for numeric `x` and what `look_up` found."""
    x = torch.cat([x, found], dim=1) if embedded else x
    h, inputs = torch.addmm(weights["bias0"], x, weights["weight0"]), [x]
    if not embedded:
        h += found
    for layer in range(1, len(weights) // 2 - 1):
        inputs.append(functional.dropout(h.relu_(), dropout) if dropout else h.relu_())
        h = torch.addmm(weights[f"bias{layer}"], inputs[-1], weights[f"weight{layer}"])
    return [*inputs, h.addmm_(x, weights["skip"])]


def backward(
    weights: Weights, inputs: list[torch.Tensor], slope: torch.Tensor, embedded: bool, kept: float
) -> tuple[Weights, torch.Tensor]:
    """The gradients of the layers and of what `look_up` found, given the outputs' `slope`.

    They are autograd's, but autograd's bookkeeping would triple a small batch's cost.
    """
    found, last = {"skip": inputs[0].t().mm(slope)}, slope
    for layer in reversed(range(len(inputs))):
        found[f"weight{layer}"], found[f"bias{layer}"] = inputs[layer].t().mm(slope), slope.sum(0)
        if layer:
            slope = slope.mm(weights[f"weight{layer}"].t())
            slope = slope if kept == 1 else slope.mul_(slope.new_ones(()) / kept)
            slope = torch.ops.aten.threshold_backward.default(slope, inputs[layer], 0)
    if embedded:
        slope = slope.mm(weights["weight0"].t()).add_(last.mm(weights["skip"].t()))
    return found, slope


def loss_slope(
    outputs: torch.Tensor, y: torch.Tensor, weight: torch.Tensor, absolute: bool
) -> torch.Tensor:
    """The gradient of `loss` by the outputs."""
    share = (weight * float(np.float32(1) / np.float32(len(y)))).unsqueeze_(1)
    if absolute:
        return (outputs - y.unsqueeze(1)).sign_().mul_(share)
    if outputs.shape[1] == 1:
        return (outputs - y.unsqueeze(1)).mul_(2).mul_(share)
    return outputs.softmax(1).mul_(share).scatter_add_(1, y.unsqueeze(1), share.neg())


def loss(
    outputs: torch.Tensor, y: torch.Tensor, weight: torch.Tensor, absolute: bool
) -> torch.Tensor:
    if outputs.shape[1] == 1:
        errors = outputs[:, 0] - y
        return torch.dot(errors.abs() if absolute else errors.square(), weight) / len(y)
    return torch.dot(functional.cross_entropy(outputs, y, reduction="none"), weight) / len(y)
