"""Text, crossed statistics and random effects: each alone, and all together as `Mixed`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
import pandas as pd

from catgrid.core.settings import Count, Range, Whole
from catgrid.design import Coded, Design, Target
from catgrid.encodings import crosses, effects
from catgrid.encodings.base import Encoder, TargetType, required, settings
from catgrid.encodings.composed import Composed, distinct
from catgrid.encodings.dictionary import Dictionary
from catgrid.encodings.effects import Folds
from catgrid.encodings.functions import Lookup
from catgrid.encodings.grams import Grams, is_wordy
from catgrid.models.basis import Basis, Columns, Strings
from catgrid.models.linear import Linear
from catgrid.models.ridge import MOST_TARGETS, fit_ridges

NEARLY_ALL = 0.95
FEW_CLASSES = 3
CURVES = 40  # the most numbers that get one in the linear model
STRINGS_PER_COMPONENT = 8


@settings
class Composing(Encoder):
    """Fits a `Composed`. The subclasses differ in the parts that they give it."""

    random_state: Whole = 0

    def compose(self, X: pd.DataFrame, target: Target | None) -> tuple[Composed, Design]:
        """The fitted encoding, and the training rows' own."""
        raise NotImplementedError

    def fit_design(self, X: pd.DataFrame, target: Target | None) -> Design:
        self._note_columns(X)
        self.dictionaries_ = {name: Dictionary.fit(X[name])[0] for name in self.categories(X)}
        self.composed_, design = self.compose(X, target)
        self.tables_ = [*self.composed_.tables.values(), *self.composed_.components.values()]
        self.names_ = design.feature_names()
        return design

    def design(self, X: pd.DataFrame) -> Design:
        return self.composed_.design(X)

    def function(self) -> Composed:
        return self.composed_

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        self._check_names(input_features)
        return np.asarray(self.names_, dtype=object)

    def _plain(self) -> Composed:
        return Composed(Lookup(self.numeric, self.dictionaries_, {}))

    def _read(
        self, X: pd.DataFrame, text: Sequence[str], size: int
    ) -> tuple[Composed, dict[str, Strings]]:
        """Fit the n-grams. Text that hardly ever repeats is no category besides."""
        from sklearn.utils.extmath import randomized_svd

        grams, components, strings = {}, {}, {}
        for name, dictionary in list(self.dictionaries_.items()):
            if name not in text and not is_wordy(dictionary.levels):
                continue
            if len(dictionary) > NEARLY_ALL * len(X):
                del self.dictionaries_[name]
            positions, texts = distinct(X[name])
            found, matrix = Grams.fit(texts)
            if len(found):
                grams[name], strings[name] = found, Strings(matrix, positions)
            if rank := min(size, len(texts) // STRINGS_PER_COMPONENT + 1, len(found)):
                rough = {"n_iter": 1, "n_oversamples": 4, "random_state": self.random_state}
                components[name] = randomized_svd(matrix, rank, **rough)[2].T.copy()
        return replace(self._plain(), grams=grams, components=components), strings


@settings
class Text(Composing):
    """Text becomes the first `components` singular vectors of its n-grams. The rest is one-hot.

    Text is what `text` names, and any category with many levels that are words or codes. An unseen
    string is placed by the n-grams that it shares with the training strings.
    """

    components: Count = 32
    text: Sequence[str] = ()

    def compose(self, X: pd.DataFrame, target: Target | None) -> tuple[Composed, Design]:
        composed, strings = self._read(X, self.text, self.components)
        composed = replace(composed, one_hot=list(self.dictionaries_))
        return composed, composed.joined(composed.lookup.design(X), strings, [])


@settings
class CrossFitting(Composing):
    """A training row's estimates come from the other inner folds."""

    cv: Annotated[int, Range(2, 50)] = 5
    target_type: TargetType = "auto"

    def _folds(self, target: Target | None) -> Folds:
        return Folds.of(required(target), self.cv, self.random_state)


@settings
class CrossedStatistic(CrossFitting):
    """A cross-fitted mean target for each category, and for up to `crosses` combinations of them.

    Means are given as differences from the overall one, so an unseen level gets 0.
    """

    crosses: Whole = 32

    def compose(self, X: pd.DataFrame, target: Target | None) -> tuple[Composed, Design]:
        folds, composed = self._folds(target), self._plain()
        plain = composed.lookup.design(X)
        composed = _with_crosses(composed, plain, [], folds, self.crosses)
        crossed = composed.crossed(plain)
        means = (folds.projected(folds.means(column), column) for column in crossed.coded)
        tables, found = _tabled(crossed, folds, enumerate(means))
        composed = replace(composed, tables=tables)
        return composed, composed.joined(crossed, {}, found)


class RandomEffects(CrossFitting):
    """Each level's cross-fitted effect in one linear mixed model of all the columns.

    A category learns its own shrinkage, and earns only what the numbers and the other categories
    leave unexplained. An unseen level gets 0.
    """

    def compose(self, X: pd.DataFrame, target: Target | None) -> tuple[Composed, Design]:
        folds, composed = self._folds(target), self._plain()
        plain = composed.lookup.design(X)
        columns = Basis.fit(plain.numeric, CURVES).columns(plain)
        slopes = fit_ridges(columns, folds.values, folds.weights, folds.seed).slopes
        blocks = np.split(slopes, np.cumsum(columns.widths)[:-1])
        levels = blocks[len(blocks) - len(plain.coded) :]
        projected = map(folds.projected, levels, plain.coded, strict=True)
        tables, found = _tabled(plain, folds, enumerate(projected))
        composed = replace(composed, tables=tables)
        return composed, composed.joined(plain, {}, found)


@settings
class Mixed(CrossFitting):
    """One-hot up to `few_levels`; beyond that, a cross-fitted mean target and a log count.

    Crosses and text are added as `CrossedStatistic` and `Text` add them. With `linear`, so is the
    cross-fitted prediction of a linear mixed model, which has every level, cross and n-gram.
    """

    few_levels: Whole = 32
    crosses: Whole = 32
    components: Whole = 16
    linear: bool = True
    text: Sequence[str] = ()

    def compose(self, X: pd.DataFrame, target: Target | None) -> tuple[Composed, Design]:
        folds = self._folds(target)
        composed, strings = self._read(X, self.text, self.components)
        plain, grams = composed.lookup.design(X), list(strings.values())
        composed = _with_crosses(composed, plain, grams, folds, self.crosses)
        crossed = composed.crossed(plain)
        many = {j: c for j, c in enumerate(crossed.coded) if c.n_levels > self.few_levels}
        estimates = ((j, _mean_and_count(column, folds)) for j, column in many.items())
        tables, found = _tabled(crossed, folds, estimates)
        few = [column.name for column in plain.coded if column.n_levels <= self.few_levels]
        composed = replace(composed, one_hot=few, tables=tables)
        wide = [*(j in many for j in range(len(crossed.coded))), *[True] * len(grams)]
        if self.linear and (sums := _sums(wide, folds.target.n_classes)):
            basis = Basis.fit(plain.numeric, CURVES // folds.values.shape[1])
            slopes, own = _linear(basis.columns(crossed, grams), sums, folds)
            composed, found = replace(composed, basis=basis, slopes=slopes), [*found, own]
        return composed, composed.joined(crossed, strings, found)


def _tabled(
    X: Design, folds: Folds, estimates: Iterable[tuple[int, np.ndarray]]
) -> tuple[dict[int, np.ndarray], list[np.ndarray]]:
    """From the estimates for some columns, their tables for new rows and the training rows' own."""
    tables, found = {}, []
    for place, estimate in estimates:
        tables[place] = estimate[:, -1].copy()
        found.append(folds.training(estimate, X.coded[place].codes))
    return tables, found


def _mean_and_count(column: Coded, folds: Folds) -> np.ndarray:
    means = folds.projected(folds.means(column), column)
    if folds.target.time is not None:  # how often a level will come again is not known at the time
        return means
    # A training row counts itself, so a new level's row does too. Weights don't count, since those
    # of a percentage error are made from the target.
    counts = np.log(np.bincount(column.codes, minlength=len(means)).clip(1), dtype=np.float32)
    return np.dstack([means, np.repeat(counts[:, None], means.shape[1], axis=1)])


def _linear(X: Columns, sums: list[list[bool]], folds: Folds) -> tuple[np.ndarray, np.ndarray]:
    """The slopes for new rows, and the training rows' own predictions.

    Each of `sums` marks the blocks to add up; its first mark stands for all the numbers.
    """
    slopes = fit_ridges(X, folds.values, folds.weights, folds.seed).slopes
    marks = (marked[:1] * (len(X.widths) - len(marked)) + marked for marked in sums)
    slopes = np.dstack([slopes * np.repeat(marked, X.widths)[:, None, None] for marked in marks])
    predicted = X.times(slopes.reshape(len(slopes), -1)).reshape(-1, *slopes.shape[1:])
    return slopes[:, -1].copy(), folds.training(predicted)


def _sums(wide: list[bool], n_classes: int) -> list[list[bool]]:
    """What to hand on of the linear model: the sum of its wide blocks, the whole, or both.

    The first is what trees cannot find for themselves. The whole spares them learning slopes, or
    each of many classes in turn; with few classes they do better without it.
    """
    part, whole = [[False, *wide]] * any(wide), [[True] * (1 + len(wide))]
    if not n_classes:
        return part + whole
    return part if n_classes <= FEW_CLASSES else whole


def _with_crosses(
    composed: Composed, X: Design, grams: list[Strings], folds: Folds, count: int
) -> Composed:
    """Search a sample of the rows, for what a linear model without crosses leaves unexplained."""
    count = -(-count // min(folds.values.shape[1], effects.DIRECTIONS))
    if not count or not X.coded:
        return composed
    target, rows = folds.target, slice(None, None, len(X) // crosses.SAMPLE + 1)
    sample, values, weight = X.take(rows), folds.values[rows], folds.weights[rows, -1:]
    basis = Basis.fit(sample.numeric, CURVES // values.shape[1])
    columns = basis.columns(sample, [part.take(rows) for part in grams])
    fitted = columns.times(fit_ridges(columns, values, weight, folds.seed, 2).slopes[:, 0])
    if 0 < target.n_classes <= MOST_TARGETS and not grams:
        # A straight line misses that probabilities level off, which would pass for interactions.
        # With n-grams the fit is too close to these very rows to be sharpened.
        scores, link = Design(fitted, ("",) * values.shape[1]), Linear(penalty=1.0, curves=0)
        link.fit(scores, target.take(rows))
        fitted = link.predict(scores)[:, -values.shape[1] :]
    # With time, a cross must hold from one period to another.
    units = target.groups if target.time is None else folds.own
    composed = replace(composed, edges=crosses.bins(sample.numeric))
    chosen = crosses.choose(
        composed.crossable(sample),
        len(X.coded),
        (values - (values * weight).sum(axis=0) / (weight.sum() or 1)) * weight,
        (values - fitted) * weight,
        None if units is None else units[rows],
        count,
    )
    crossable = composed.crossable(X)
    return replace(composed, crosses=[crosses.Cross.fit(places, crossable) for places in chosen])
