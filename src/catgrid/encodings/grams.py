"""Strings as TF-IDF weights of their words, pairs of words, and runs of 3 and 4 characters.

The n-grams of all strings are hashed together in NumPy. That is ten times as quick as
scikit-learn's vectorisers, and a saved model does without them.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

# Saved models hold buckets, so these and the hashing never change.
BITS = 20
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
WORD = re.compile(r"\w+")
MOST_READ = 5000  # characters of a string
MOST_SPELLED = 200  # of which these give runs of characters, and the rest only words
SPACE, END = ord(" "), 0

MOST_GRAMS = 20_000
CHUNK = 5000  # strings that are hashed at once
MOST_FITTED = 50_000  # strings
FEW_LEVELS = 32
LETTER = re.compile(r"[^\W\d]")


def is_wordy(levels: Sequence[str]) -> bool:
    """Whether levels are many, and mostly words or codes such as V57 and 250.01."""
    sample = levels[:: len(levels) // 200 + 1]
    wordy = sum(len(level) > 2 and bool("." in level or LETTER.search(level)) for level in sample)
    return len(levels) > FEW_LEVELS and 2 * wordy > len(sample)


@dataclass(frozen=True)
class Grams:
    """The n-grams that occur in two or more training strings. Any other is ignored."""

    buckets: np.ndarray
    weights: np.ndarray

    @classmethod
    def fit(cls, texts: Sequence[str]) -> tuple[Self, sparse.csr_matrix]:
        """The n-grams of distinct strings, and the strings' matrix."""
        step = len(texts) // MOST_FITTED + 1
        found = sparse.vstack(list(_occurrences(texts[::step])), format="csr")
        counts = np.bincount(found.indices)
        shared = np.flatnonzero(counts > 1)
        buckets = np.sort(shared[np.argsort(-counts[shared], kind="stable")[:MOST_GRAMS]])
        weights = 1 + np.log(found.shape[0] / counts[buckets])
        grams = cls(buckets.astype(np.int32), weights.astype(np.float32))
        return grams, grams._weighted(found) if step == 1 else grams.matrix(texts)

    def __len__(self) -> int:
        return len(self.buckets)

    def matrix(self, texts: Sequence[str]) -> sparse.csr_matrix:
        """A row of length 1 for each string, or of zeros if it has no known n-gram."""
        return sparse.vstack([self._weighted(part) for part in _occurrences(texts)], format="csr")

    def _weighted(self, found: sparse.csr_matrix) -> sparse.csr_matrix:
        # Made anew each time: kept, it would add megabytes to every column of text.
        by_bucket = np.full(1 << BITS, -1, np.min_scalar_type(-len(self) - 1))
        by_bucket[self.buckets] = np.arange(len(self))
        places = by_bucket[found.indices]
        known = np.flatnonzero(places >= 0)
        starts, places = np.searchsorted(known, found.indptr), places[known]
        rows, values = np.repeat(np.arange(len(starts) - 1), np.diff(starts)), self.weights[places]
        values /= np.sqrt(np.bincount(rows, values**2))[rows]
        return sparse.csr_matrix((values, places, starts), (found.shape[0], len(self)))


def _occurrences(texts: Sequence[str]) -> Iterator[sparse.csr_matrix]:
    """For each chunk of strings, the buckets that each string has."""
    for start in range(0, max(len(texts), 1), CHUNK):
        chunk = [WORD.findall(text[:MOST_READ].casefold()) for text in texts[start : start + CHUNK]]
        rows, hashes = map(np.concatenate, zip(*_words(chunk), *_runs(chunk), strict=True))
        keys = np.sort(rows << BITS | (_mixed(hashes) >> np.uint64(64 - BITS)).astype(np.int64))
        keys = keys[np.diff(keys, prepend=-1) > 0]
        starts = np.searchsorted(keys, np.arange(len(chunk) + 1) << BITS)
        stored = np.ones(len(keys), bool), keys & (1 << BITS) - 1, starts
        yield sparse.csr_matrix(stored, (len(chunk), 1 << BITS))


def _words(chunk: list[list[str]]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    rows = np.repeat(np.arange(len(chunk)), np.fromiter(map(len, chunk), np.int64))
    points = _points("".join(f"{' '.join(words)} " for words in chunk if words))
    lengths = np.diff(np.flatnonzero(points == SPACE), prepend=-1)
    starts = np.cumsum(lengths) - lengths
    places = (np.arange(len(points)) - np.repeat(starts, lengths)).astype(np.uint64)
    hashes = np.add.reduceat(_mixed(points << np.uint64(32) | places), starts)
    yield rows, hashes
    paired = rows[1:] == rows[:-1]
    yield rows[1:][paired], (_mixed(hashes[:-1]) + hashes[1:])[paired]


def _runs(chunk: list[list[str]]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    points = _points("".join(f" {' '.join(words)[:MOST_SPELLED]} \0" for words in chunk))
    inside = points != END
    rows, hashes, whole = np.cumsum(~inside), points, inside
    for last in (1, 2, 3):
        hashes, whole = hashes[:-1] * MULTIPLIER + points[last:], whole[:-1] & inside[last:]
        if last > 1:
            yield rows[:-last][whole], hashes[whole]


def _points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le"), "<u4").astype(np.uint64)


def _mixed(hashes: np.ndarray) -> np.ndarray:
    hashes = hashes * MULTIPLIER
    return (hashes ^ hashes >> np.uint64(32)) * MULTIPLIER
