"""A small tree as text."""

from collections.abc import Callable, Iterator

import numpy as np

from catgrid.core.errors import CatgridError
from catgrid.trees.model import Trees
from catgrid.trees.prediction import ABOVE, EQUAL, GUESSED, MISSING
from catgrid.trees.ranks import Cuts

MOST_LEAVES = 1024


def condition(split: np.void, names: list[str], cuts: Cuts, right: bool) -> str:
    """When a row takes one side."""
    name, test = names[split["column"]], split["test"]
    if test == EQUAL:
        return f"{name} {'is' if right else 'is not'} level {int(split['threshold'])}"
    if test == ABOVE | EQUAL:
        return f"{name} {'is not' if right else 'is'} missing"
    missing = bool(test & MISSING) == right and not test & GUESSED
    edges, threshold = cuts.get(split["column"]), split["threshold"]
    threshold = threshold if edges is None else edges[int(threshold)]
    return f"{name} {'>' if right else '<='} {threshold!s}{' or missing' * missing}"


def describe(
    trees: Trees, tree: int, names: list[str], cuts: Cuts, leaf: Callable[[np.ndarray], str]
) -> str:
    """Nested if and else. A branch that is a leaf comes first, so a frugal tree reads as a list."""
    (first, first_leaf), (last, last_leaf) = trees.starts[tree : tree + 2]
    if last_leaf - first_leaf > MOST_LEAVES:
        raise CatgridError(
            f"This tree has {last_leaf - first_leaf} leaves, and rules are printed for at most "
            f"{MOST_LEAVES}. Fit it with a smaller depth."
        )
    splits, values = trees.splits[first:last], trees.values[first_leaf:last_leaf]
    children = trees.children[first:last]
    if len(splits) and not len(children):  # oblivious: spell out the full tree, in heap order
        splits = np.repeat(splits, 1 << np.arange(len(splits)))
        heap = np.arange(1, 2 * len(splits) + 1).reshape(-1, 2)
        children = np.where(heap < len(splits), heap, ~(heap - len(splits)))

    def lines(node: int, indent: str) -> Iterator[str]:
        keyword = "if"
        while node >= 0:
            right = not children[node, 0] < 0 <= children[node, 1]
            other, branch = children[node] if right else children[node, ::-1]
            test = condition(splits[node], names, cuts, right)
            if branch < 0:
                yield f"{indent}{keyword} {test}: {leaf(values[~branch])}"
            else:
                yield f"{indent}{keyword} {test}:"
                yield from lines(branch, indent + "    ")
            node, keyword = other, "elif"
        yield f"{indent}{'else' if len(splits) else 'always'}: {leaf(values[~node])}"

    return "\n".join(lines(0 if len(splits) else -1, ""))
