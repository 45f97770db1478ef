"""Trains `mlp` on batches sliced from tensors, and predicts with it."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch
from torch.nn.functional import pad

from catgrid.design import Design, Target
from catgrid.models import mlp_layers as layers
from catgrid.models.inputs import Parts, ridge, table_rows, unknown_rows
from catgrid.models.loss import as_errors, row_losses, row_weights
from catgrid.models.mlp_optimiser import Optimiser

if TYPE_CHECKING:
    from catgrid.models.mlp import MLP

SPARSE_ABOVE = 500_000  # table entries, beyond which touching all costs more than finding some
PREDICTION_BATCH = 768
CHECKS = 20  # rounds that a fit is divided into, each ending in a look at the holdout


class Rows(NamedTuple):
    x: torch.Tensor
    table_rows: torch.Tensor
    y: torch.Tensor
    weight: torch.Tensor

    def take(self, rows: torch.Tensor) -> Rows:
        return Rows(*(tensor.index_select(0, rows) for tensor in self))


def start_device(device: str) -> None:
    """A GPU takes seconds to start and to load its matrix library."""
    square = torch.ones(2, 2, device=device)
    torch.addmm(square[0], square, square).cpu()


def _tensors(X: Design, target: Target, device: str) -> Rows:
    y = torch.tensor(target.y, dtype=torch.int64 if target.n_classes else torch.float32)
    tensors = (
        torch.from_numpy(X.numeric),
        torch.from_numpy(table_rows(X)),
        y,
        torch.tensor(row_weights(target)),
    )
    return Rows(*(tensor.to(device) for tensor in tensors))


def _batches(data: Rows, size: int, unknown: torch.Tensor, mask: torch.Tensor) -> Iterator[Rows]:
    """Endless shuffled batches, in which some levels are masked as unknown."""
    while True:
        epoch = data.take(torch.randperm(len(data.y), device=data.y.device))
        masked = torch.rand(epoch.table_rows.shape, device=data.y.device) < mask
        epoch = epoch._replace(table_rows=torch.where(masked, unknown, epoch.table_rows))
        parts = (tensor.tensor_split(math.ceil(len(data.y) / size)) for tensor in epoch)
        yield from map(Rows._make, zip(*parts, strict=True))


def _outputs(
    weights: layers.Weights, x: torch.Tensor, rows: torch.Tensor, mlp: MLP
) -> torch.Tensor:
    """In padded batches of one shape, so that a row's rounding does not depend on its company."""
    outputs, embedded = [], mlp.widths is not None
    for part, own in zip(x.split(PREDICTION_BATCH), rows.split(PREDICTION_BATCH), strict=True):
        padding = 0, 0, 0, PREDICTION_BATCH - len(part)
        found = pad(layers.look_up(weights["table"], own, embedded), padding)
        outputs.append(layers.forward(weights, pad(part, padding), found, embedded)[-1])
    return torch.cat(outputs)[: len(x)]


def _gradients(
    mlp: MLP, weights: layers.Weights, batch: Rows, sparse: bool
) -> tuple[layers.Weights, torch.Tensor | None]:
    """If `sparse`, the table's gradient is for the rows that the batch touches, which come too."""
    rows, table, embedded = batch.table_rows, weights["table"], mlp.widths is not None
    found = layers.look_up(table, rows, embedded)
    *inputs, outputs = layers.forward(weights, batch.x, found, embedded, mlp.dropout)
    slope = layers.loss_slope(outputs, batch.y, batch.weight, mlp.absolute)
    gradients, slope = layers.backward(weights, inputs, slope, embedded, 1 - mlp.dropout or 1)
    if not rows.shape[1]:
        return gradients, None
    touched, rows = torch.unique(rows, return_inverse=True) if sparse else (None, rows)
    width = table.shape[1]
    slope = slope[:, batch.x.shape[1] :] if embedded else slope[:, None].expand(*rows.shape, -1)
    total = table.new_zeros(len(table if touched is None else touched), width)
    gradients["table"] = total.index_add_(0, rows.flatten(), slope.reshape(-1, width))
    return gradients, touched


def _start(mlp: MLP, X: Design, target: Target) -> layers.Weights:
    """Weights that give the ridge regression, or the classes' shares."""
    if target.n_classes:
        slopes = np.zeros((X.numeric.shape[1], target.n_classes))
        intercepts = np.log(np.bincount(target.y, row_weights(target), target.n_classes) + 1.0)
    else:
        slopes, intercepts = ridge(X.numeric, target)
    rng = np.random.default_rng(mlp.seed)
    state = layers.initial(slopes, intercepts, unknown_rows(X)[-1], mlp.widths, mlp.hidden, rng)
    return {name: torch.tensor(values, device=mlp.device) for name, values in state.items()}


def _rounds(mlp: MLP, X: Design, target: Target) -> Iterator[Optimiser]:
    """Train, and yield after each of `CHECKS` equal rounds."""
    data, weights = _tensors(X, target, mlp.device), _start(mlp, X, target)
    pace = mlp.one_hot_pace if mlp.widths is None else 1.0
    optimiser = Optimiser(weights, mlp.weight_decay, mlp.table_decay, pace)
    large = weights["table"].numel() > SPARSE_ABOVE
    sparse = bool(X.coded) and (mlp.gradients == "sparse" or (mlp.gradients == "auto" and large))

    size = min(mlp.batch_size, max(32, len(data.y) // 16))
    fewest = mlp.min_steps * max(1, mlp.n_classes / 2) ** 0.5
    steps = min(max(mlp.epochs * math.ceil(len(data.y) / size), fewest), mlp.max_steps)
    per_round = math.ceil(steps / CHECKS)
    chances = [1.0 if column.name in mlp.ignore_ else mlp.mask for column in X.coded]
    mask = torch.tensor(chances, device=mlp.device)
    batches = _batches(data, size, torch.tensor(unknown_rows(X)[:-1], device=mlp.device), mask)
    # Averaging touches the whole table, so a large one is averaged less often.
    every, total = per_round if sparse else max(1, per_round // 8), per_round * CHECKS
    for step in range(1, total + 1):
        rate = mlp.learning_rate * min(step / per_round, 1, 2 * (1 - (step - 1) / total))
        optimiser.step(*_gradients(mlp, weights, next(batches), sparse), rate)
        if step % every == 0 or step % per_round == 0:
            optimiser.fold_in(min(1.0, every / max(mlp.averaging * step, 1)))
        if step % per_round == 0:
            yield optimiser


@contextmanager
def _threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def _seeded(mlp: MLP) -> Iterator[None]:
    """Torch's settings are global, so the caller's are put back afterwards."""
    gpus = [torch.cuda.current_device()] if mlp.device == "cuda" else []
    with _threads(mlp.threads), torch.random.fork_rng(gpus), torch.inference_mode():
        (torch.cuda if gpus else torch.default_generator).manual_seed(mlp.seed)
        torch.set_flush_denormal(True)  # Adam's moments for idle rows decay into slow subnormals
        try:
            yield
        finally:
            torch.set_flush_denormal(False)


def train(
    mlp: MLP, X: Design, target: Target, parts: Parts | None = None, rounds: int | None = None
) -> tuple[dict[str, np.ndarray], int, list[float]]:
    """The weights, the rounds that they were trained for, and the holdout's loss per round."""
    starts, held = unknown_rows(X), None
    history: list[float] = []
    with _seeded(mlp):
        if parts:
            held = _tensors(X.take(parts[1]), target.take(parts[1]), mlp.device)
            X, target = X.take(parts[0]), target.take(parts[0])
        for done, optimiser in enumerate(_rounds(mlp, X, target), 1):
            if held is not None:
                outputs = _outputs(optimiser.average, held.x, held.table_rows, mlp)
                history.append(float(layers.loss(outputs, held.y, held.weight, mlp.absolute)))
            best = int(np.argmin(history)) + 1 if history else min(rounds or CHECKS, CHECKS)
            if done == best:
                state = {name: w.cpu().numpy().copy() for name, w in optimiser.average.items()}
            if done >= best + (mlp.patience or 0) * bool(history):
                break
    for start, end, column in zip(starts, starts[1:], X.coded, strict=False):
        if column.name in mlp.ignore_:
            state["table"][start:end] = state["table"][start]
    return state, best, as_errors(target, history)


def predict(mlp: MLP, X: Design) -> np.ndarray:
    # Copies are aligned alike in every process, which the matrix library's rounding depends on.
    weights = {name: torch.tensor(values) for name, values in mlp.state.items() if name != "table"}
    weights["table"] = torch.from_numpy(mlp.state["table"])
    x, rows = torch.from_numpy(X.numeric), torch.from_numpy(table_rows(X))
    with _threads(mlp.threads):
        outputs = _outputs(weights, x, rows, mlp).double()
        return (outputs.softmax(dim=1) if mlp.n_classes else outputs[:, 0]).numpy()


def losses(mlp: MLP, X: Design, target: Target) -> np.ndarray:
    """Each row's weighted loss."""
    found = row_losses(target, target.y, predict(mlp, X))
    return found if target.weight is None else found * target.weight
