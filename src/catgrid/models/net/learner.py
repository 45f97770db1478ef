"""A network in training: where it starts, and its steps."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from catgrid.design import Design, Target
from catgrid.models.inputs import table_rows, unknown_rows
from catgrid.models.loss import row_losses, row_weights
from catgrid.models.net import layers
from catgrid.models.net.function import places
from catgrid.models.net.optimisers import Adam, LevelTable
from catgrid.models.net.regulariser import Regulariser
from catgrid.models.net.survey import Survey

if TYPE_CHECKING:
    from catgrid.models.net.model import Net

ROUND = 32  # steps between two looks at the holdout, for 10,000 rows
WARM_UP = 15  # steps
UPKEEP = 4  # steps between two decays and averagings of the layers
OFFSETS = 9973  # dropout reads its factors from one random vector, at so many places
MOST_DROPOUT = 0.6
RARE = 0.3  # a level with n rows is shown as unknown with a further chance of RARE / (RARE + n)
# Factors on the learning rate. An embedding has fewer numbers than a one-hot row to move with.
PACES = {"scale": 8.0, "skip": 0.3, "first": 0.6, "last": 0.6, "one_hot": 2.0, "embedding": 8.0}


class Rows(NamedTuple):
    numbers: np.ndarray
    places: np.ndarray
    table_rows: np.ndarray
    y: np.ndarray
    weight: np.ndarray

    @classmethod
    def of(cls, X: Design, target: Target, survey: Survey) -> Rows:
        where = places(X.numeric, survey.curved, survey.knots)
        return cls(X.numeric, where, table_rows(X), target.y, row_weights(target))

    def take(self, rows: np.ndarray) -> Rows:
        return Rows(*(values.take(rows, axis=0) for values in self))


class Learner:
    def __init__(
        self, net: Net, X: Design, target: Target, widths: list[int] | None, survey: Survey
    ) -> None:
        self.net, self.n_classes, self.embedded = net, target.n_classes, widths is not None
        self.kind = target.take(slice(0))  # no rows, since the learner is copied often
        self.baseline, self.starts = survey.baseline, unknown_rows(X)
        self.rng = np.random.default_rng(net.seed)
        self.regulariser = Regulariser(len(X), np.zeros(len(X.coded)))
        growth = (len(X) / 10_000) ** 0.4
        self.size = min(len(X), math.ceil(net.batch_size * growth))
        self.rounds = net.rounds or math.ceil(net.steps / ROUND)
        self.steps = UPKEEP * math.ceil(ROUND * growth / UPKEEP)  # in a round
        self.epochs = self.size / len(X)  # in a step
        self.hidden = [max(units, self.n_classes) for units in net.hidden]
        self.adam = Adam(*self._start(survey, widths or []))
        self.masked, pace = self._levels(X, survey.trust)
        width = net.members * self.hidden[0] if widths is None else max(widths, default=0)
        large = len(pace) > self.size * len(X.coded) / 2
        sparse = net.gradients == "sparse" or (net.gradients == "auto" and large)
        self.table = LevelTable(pace, width, self.embedded, sparse)

    def _start(self, survey: Survey, widths: list[int]) -> tuple[layers.Weights, dict]:
        """Weights near the survey's linear fit, and the factor on the learning rate for each."""
        net, last, relevance = self.net, len(self.hidden), survey.relevance
        used = [j < width for width in widths for j in range(max(widths))]
        curves = len(survey.curved), net.bins, net.curve_width
        sizes = [*self.hidden, len(self.baseline)]
        weights = layers.initial(len(relevance), curves, len(used), sizes, net.members, self.rng)
        # Narrow embeddings are padded. The padding's weights stay zero, so it gets no gradient.
        live = np.append(np.ones(len(weights["skip"]) - len(used)), used)[:, None]
        curved = relevance[survey.curved, None, None]
        weights["weight0"] *= live
        weights["curves"] *= curved
        weights["scale"][:] = relevance
        weights["skip"][: len(relevance)] = survey.slopes / relevance[:, None]
        weights[f"bias{last}"][:] = np.tile(survey.intercepts, net.members)
        return weights, {
            "scale": PACES["scale"],
            "curves": curved,
            "skip": PACES["skip"] * live,
            "weight0": PACES["first"] * live,
            f"weight{last}": PACES["last"],
        }

    def _levels(self, X: Design, trust: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each row of the table, the chance that it is shown as unknown, and its pace."""
        masked, paces = [np.zeros(0)], [np.zeros(0)]
        for column, factor in zip(X.coded, trust, strict=True):
            counts = np.bincount(column.codes, minlength=column.n_levels + 1)
            # Rare levels are the most like those that are yet to be seen.
            masked.append(np.minimum(self.net.mask + RARE / (RARE + counts), 1))
            shown = counts * (1 - masked[-1])
            shown[0] += counts @ masked[-1]
            paces.append(factor / len(X.coded) ** 0.25 / np.sqrt(shown * self.epochs + 0.5))
        pace = PACES["embedding" if self.embedded else "one_hot"]
        return np.concatenate(masked), pace * np.concatenate(paces)

    def batches(self, data: Rows, rows: np.ndarray) -> Iterator[Rows]:
        """Endless shuffled batches of these rows, in which some levels are masked as unknown."""
        while True:
            order = self.rng.permutation(rows)
            for part in np.array_split(order, max(1, round(len(rows) / self.size))):
                batch = data.take(part)
                shown = batch.table_rows
                hide = self.rng.random(shown.shape, np.float32) < self.masked[shown]
                yield batch._replace(table_rows=np.where(hide, self.starts[:-1], shown))

    def ignore(self, column: int) -> None:
        """From now on, read this category as always unknown."""
        rows = slice(*self.starts[column : column + 2])
        self.table.pace[rows] = 0
        for values in self.table.values, self.table.average:
            values[rows] = values[rows.start].copy()

    def train(self, batches: Iterator[Rows], pace: float = 1.0) -> None:
        """One round of steps, at this share of the learning rate."""
        net, adam, table, factors = self.net, self.adam, self.table, self.regulariser
        weights, gradients = adam.named(adam.values), adam.named(adam.gradient)
        # Decays are per epoch, so that a large table does not forget a level before it recurs.
        decay = net.learning_rate * pace * self.epochs
        amounts = self.steps * decay * net.table_decay * factors.table_decays
        table.decay(np.repeat(amounts, np.diff(self.starts)))
        dropout = self._dropout(min(net.dropout * factors.dropout, MOST_DROPOUT))
        # Adam would otherwise make a classifier ever surer of a few rows that it can separate.
        smoothing = factors.doubt / 4 if self.n_classes else 0.0
        for batch in islice(batches, self.steps):
            rate = net.learning_rate * pace * min(1, (adam.steps + 1) / WARM_UP)
            found = table.look_up(table.values, batch.table_rows)
            kept = self._kept(dropout, len(batch.y))
            trace = layers.forward(weights, batch.numbers, batch.places, found, self.embedded, kept)
            slope = self._errors(layers.expected(trace.outputs, self.n_classes), batch, smoothing)
            slope = layers.backward(weights, trace, slope, self.embedded, gradients)
            adam.step(rate)
            table.step(batch.table_rows, slope, rate)
            if adam.steps % UPKEEP == 0:
                adam.decay(UPKEEP * decay * net.weight_decay * factors.weight_decay)
                adam.fold_in(min(1, UPKEEP / (net.averaging * adam.steps)))
        table.fold_in(min(1, 1 / (net.averaging * adam.steps / self.steps + 0.5)))

    def _dropout(self, chance: float) -> np.ndarray | None:
        """Factors for a whole round, since drawing them anew would cost as much as a step."""
        if chance < 0.01:
            return None
        size = 2 * self.size * self.net.members * max(self.hidden) + OFFSETS
        return (self.rng.random(size, np.float32) > chance) / np.float32(1 - chance)

    def _kept(self, factors: np.ndarray | None, rows: int) -> list[np.ndarray]:
        if factors is None:
            return []
        sizes = [rows * self.net.members * units for units in self.hidden]
        return [factors[self.rng.integers(OFFSETS) :][:size].reshape(rows, -1) for size in sizes]

    def _errors(self, expected: np.ndarray, rows: Rows, smoothing: float = 0.0) -> np.ndarray:
        """The loss's gradient by the outputs, in place. `smoothing` mixes in the baseline."""
        if smoothing:
            expected -= smoothing * layers.expected(self.baseline, self.n_classes)
        if self.n_classes not in (0, 2):
            expected[..., np.arange(len(rows.y)), rows.y] -= 1 - smoothing
        else:
            expected[..., 0] -= rows.y * (1 - smoothing)
        if self.kind.absolute:
            np.sign(expected, out=expected)
        expected *= rows.weight[:, None]
        return expected

    def trace(self, rows: Rows) -> layers.Trace:
        """The averaged network's forward pass."""
        weights = self.adam.named(self.adam.average)
        found = self.table.look_up(self.table.average, rows.table_rows)
        return layers.forward(weights, rows.numbers, rows.places, found, self.embedded)

    def losses(self, outputs: np.ndarray, rows: Rows) -> np.ndarray:
        predicted = layers.predicted(outputs, self.n_classes)
        return rows.weight * row_losses(self.kind, rows.y, predicted)

    def review(self, held: Rows) -> np.ndarray:
        """Adjust the regularisation to these held-out rows, and return their losses."""
        trace = self.trace(held)
        losses = self.losses(trace.outputs, held)
        constant = self.losses(np.tile(self.baseline, (1, len(losses), 1)), held).sum()
        errors = self._errors(layers.expected(trace.outputs, self.n_classes).mean(axis=0), held)
        if not self.n_classes:  # as for a normal or Laplace likelihood
            errors /= losses.mean() or 1
        overall = (errors * (trace.outputs.mean(axis=0) - self.baseline)).sum(axis=1)
        noise = float(losses.sum() / constant) ** (1 + self.kind.absolute) if constant else 1.0
        self.regulariser.update(noise, overall, self._by_category(trace, errors, held))
        return losses

    def _by_category(self, trace: layers.Trace, errors: np.ndarray, rows: Rows) -> list[np.ndarray]:
        """Each row's derivative of the loss by a factor on each category's vectors."""
        adam, count = self.adam, rows.table_rows.shape[1]
        if not count:
            return []
        slope = np.broadcast_to(errors / self.net.members, trace.outputs.shape)
        weights, scratch = adam.named(adam.average), adam.named(adam.gradient)
        slope = layers.backward(weights, trace, slope, self.embedded, scratch)
        slopes = np.hsplit(slope, count) if self.embedded else [slope] * count
        pairs = zip(rows.table_rows.T, slopes, strict=True)
        return [np.einsum("ij,ij->i", self.table.average[codes], own) for codes, own in pairs]

    def result(self) -> tuple[layers.Weights, np.ndarray]:
        """The averaged layers and table, with overconfident outputs drawn towards the baseline."""
        weights, last = self.adam.named(self.adam.average.copy()), len(self.hidden)
        confidence = self.regulariser.confidence
        for name in "skip", f"weight{last}", f"bias{last}":
            weights[name] *= confidence
        weights[f"bias{last}"] += (1 - confidence) * np.tile(self.baseline, self.net.members)
        return weights, self.table.average
