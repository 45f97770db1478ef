"""The network's weights, its forward pass and its gradients.

Members share the embeddings and lie side by side in each layer, so one product serves them all.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

Weights = dict[str, np.ndarray]


class Trace(NamedTuple):
    """What a forward pass leaves for the backward pass."""

    numbers: np.ndarray
    ramps: np.ndarray  # (curved columns, bins, rows): how much of each bin lies below the value
    inputs: list[np.ndarray]  # of each layer
    gates: list[np.ndarray]  # the derivative of each activation
    outputs: np.ndarray  # (members, rows, outputs)


def initial(
    n_numbers: int,
    curves: tuple[int, int, int],
    n_embedded: int,
    sizes: Sequence[int],
    members: int,
    rng: np.random.Generator,
) -> Weights:
    """Random weights with outputs near zero. `curves` is columns, bins and width."""
    n_inputs = n_numbers + curves[0] * curves[2] + n_embedded
    weights = {
        "scale": np.ones(n_numbers),
        "curves": rng.normal(0, 0.4 * curves[1] ** -0.5, curves),
        "skip": np.zeros((n_inputs, sizes[-1])),
    }
    for layer, (inputs, outputs) in enumerate(pairwise([n_inputs, *sizes])):
        shape = (members, inputs, outputs) if layer else (inputs, members * outputs)
        last = layer == len(sizes) - 1
        spread = (0.1 if last else 0.9) * max(inputs, 16) ** -0.5
        weights[f"weight{layer}"] = rng.normal(0, spread, shape)
        weights[f"bias{layer}"] = rng.uniform(-0.3, 0.3, members * outputs) * (not last)
    return {name: values.astype(np.float32) for name, values in weights.items()}


def _split(matrix: np.ndarray, parts: int) -> np.ndarray:
    """A view of a matrix as a stack of its blocks of columns."""
    return matrix.reshape(len(matrix), parts, matrix.shape[1] // parts).swapaxes(0, 1)


def _curved(weights: Weights) -> slice:
    """Where the curves' values lie in the input: after the numbers, before the levels' vectors."""
    columns, _, width = weights["curves"].shape
    return slice(len(weights["scale"]), len(weights["scale"]) + columns * width)


def _activate(h: np.ndarray) -> np.ndarray:
    """Turn `h` into h × sigmoid(2h), and return the derivative."""
    gate = np.tanh(h)
    rest = 1 - gate
    gate += 1
    gate *= 0.5
    h *= gate
    rest *= h
    gate += rest
    return gate


def forward(
    weights: Weights,
    numbers: np.ndarray,
    places: np.ndarray,
    found: np.ndarray,
    embedded: bool,
    kept: Sequence[np.ndarray] = (),
    product: Callable[..., np.ndarray] = np.matmul,
) -> Trace:
    """`found` is the rows' vectors from the table: side by side if embedded, and else summed.

    `places` counts the bins below each curved column's value. `kept` is dropout's factors.
    """
    curves, curved = weights["curves"], _curved(weights)
    middles = np.arange(0.5, curves.shape[1], dtype=numbers.dtype)
    ramps = np.ascontiguousarray(places.T)[:, None] - middles[:, None]
    ramps.clip(-0.5, 0.5, out=ramps)
    x = np.empty((len(numbers), len(weights["skip"])), numbers.dtype)
    np.multiply(numbers, weights["scale"], out=x[:, : curved.start])
    if len(curves):
        product(ramps.swapaxes(1, 2), curves, out=_split(x[:, curved], len(curves)))
    if embedded:
        x[:, curved.stop :] = found
    h = product(x, weights["weight0"])
    if not embedded:
        h += found
    h += weights["bias0"]
    inputs, members = [x], len(weights["weight1"])
    gates: list[np.ndarray] = []
    while (weight := weights.get(f"weight{len(inputs)}")) is not None:
        gate, bias = _activate(h), weights[f"bias{len(inputs)}"]
        if kept:
            h *= kept[len(gates)]
            gate *= kept[len(gates)]
        inputs.append(h)
        gates.append(gate)
        h = np.empty((len(x), len(bias)), x.dtype)
        product(_split(inputs[-1], members), weight, out=_split(h, members))
        h += bias
    return Trace(numbers, ramps, inputs, gates, _split(h, members) + product(x, weights["skip"]))


def backward(
    weights: Weights, trace: Trace, slope: np.ndarray, embedded: bool, into: Weights
) -> np.ndarray:
    """Write the gradients `into` arrays, given the outputs' `slope`. Returns that of `found`."""
    members, x, shared = len(slope), trace.inputs[0], slope.sum(axis=0)
    ones = np.ones(len(x), x.dtype)  # BLAS sums rows faster than NumPy does
    slope = slope.swapaxes(0, 1).reshape(len(x), -1)
    for layer in range(len(trace.gates), 0, -1):
        h, parts, weight = trace.inputs[layer], _split(slope, members), weights[f"weight{layer}"]
        np.matmul(ones, slope, out=into[f"bias{layer}"])
        np.matmul(_split(h, members).swapaxes(1, 2), parts, out=into[f"weight{layer}"])
        slope = np.empty_like(h)
        product = np.matmul if weight.shape[2] > 1 else np.multiply  # a faster outer product
        product(parts, weight.swapaxes(1, 2), out=_split(slope, members))
        slope *= trace.gates[layer - 1]
    np.matmul(ones, slope, out=into["bias0"])
    np.matmul(x.T, slope, out=into["weight0"])
    np.matmul(x.T, shared, out=into["skip"])
    by_input, curved = slope @ weights["weight0"].T, _curved(weights)
    by_input += np.dot(shared, weights["skip"].T)
    np.matmul(ones, by_input[:, : curved.start] * trace.numbers, out=into["scale"])
    if len(trace.ramps):
        np.matmul(trace.ramps, _split(by_input[:, curved], len(trace.ramps)), out=into["curves"])
    return by_input[:, curved.stop :] if embedded else slope


def expected(outputs: np.ndarray, n_classes: int) -> np.ndarray:
    """What the outputs say of `Target.columns`."""
    if not n_classes:
        return outputs
    if n_classes == 2:
        return 1 / (1 + np.exp(-outputs.clip(-30, 30)))
    odds = np.exp(np.maximum(outputs - outputs.max(axis=-1, keepdims=True), -30))
    return odds / odds.sum(axis=-1, keepdims=True)


def predicted(outputs: np.ndarray, n_classes: int) -> np.ndarray:
    """The members' mean: a value per row, or a probability per row and class."""
    first, *others = expected(np.ascontiguousarray(outputs, np.float64), n_classes)
    mean = np.divide(sum(others, first), len(outputs))  # in one order, whatever the rows
    if n_classes == 2:
        return np.hstack([1 - mean, mean])
    return mean if n_classes else mean[:, 0]
