"""AdamW with a running average of the weights, and sparse steps for a large table."""

import torch
from torch.optim.adamw import adamw

from catgrid.models.network import Weights


class Optimiser:
    """Built on torch's function, as its optimiser classes take over a second to import."""

    def __init__(
        self, weights: Weights, weight_decay: float, table_decay: float, table_pace: float
    ) -> None:
        self.weights = weights
        self.groups = (weight_decay, 1.0), (table_decay, table_pace)
        self.first = {name: torch.zeros_like(w) for name, w in weights.items()}
        self.second = {name: torch.zeros_like(w) for name, w in weights.items()}
        self.steps = {name: w.new_zeros(()) for name, w in weights.items()}
        self.average = {name: w.clone() for name, w in weights.items()}

    def leaves(self, rows: torch.Tensor | None) -> Weights:
        """The weights to differentiate: with `rows`, only those rows of the table."""
        leaves = dict(self.weights)
        if rows is not None:
            leaves["table"] = leaves["table"].index_select(0, rows)
        return {name: w.detach().requires_grad_() for name, w in leaves.items()}

    @torch.no_grad()
    def step(self, leaves: Weights, rows: torch.Tensor | None, rate: float) -> None:
        first, second = dict(self.first), dict(self.second)
        if rows is not None:
            first["table"] = first["table"].index_select(0, rows)
            second["table"] = second["table"].index_select(0, rows)
        layers = [name for name in leaves if name != "table"]
        tables = ["table"] if leaves["table"].grad is not None else []
        for names, (decay, pace) in zip((layers, tables), self.groups, strict=True):
            adamw(
                [leaves[name] for name in names],
                [leaves[name].grad.contiguous() for name in names],
                [first[name] for name in names],
                [second[name] for name in names],
                [],
                [self.steps[name] for name in names],
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.99,
                lr=rate * pace,
                weight_decay=decay,
                eps=1e-7,
                maximize=False,
            )
        if rows is not None:
            for whole, part in (self.weights, leaves), (self.first, first), (self.second, second):
                whole["table"].index_copy_(0, rows, part["table"])

    def fold_in(self, share: float) -> None:
        """Move the average this far towards the current weights."""
        for name, w in self.weights.items():
            self.average[name].lerp_(w, share)
