"""AdamW with a running average of the weights, and sparse steps for a large table."""

import torch
from torch.optim.adamw import adamw

from catgrid.models.mlp_layers import Weights

SETTINGS = {"beta1": 0.9, "beta2": 0.99, "eps": 1e-7, "amsgrad": False, "maximize": False}


class Optimiser:
    """Uses torch's functional AdamW: the optimiser classes take over a second to import, and on a
    small table their checks take longer than the step."""

    def __init__(
        self, weights: Weights, weight_decay: float, table_decay: float, table_pace: float
    ) -> None:
        self.weights = weights
        self.weight_decay, self.table_decay, self.table_pace = weight_decay, table_decay, table_pace
        self.first = {name: torch.zeros_like(w) for name, w in weights.items()}
        self.second = {name: torch.zeros_like(w) for name, w in weights.items()}
        self.steps = {name: w.new_zeros(()) for name, w in weights.items()}
        self.average = {name: w.clone() for name, w in weights.items()}

    def step(self, gradients: Weights, rows: torch.Tensor | None, rate: float) -> None:
        """With `rows`, the table's gradient is that of those rows only."""
        states = self.weights, self.first, self.second
        names = [name for name in gradients if name != "table"]
        layers = [[state[name] for name in names] for state in (gradients, *states, self.steps)]
        self._adamw(layers, rate, self.weight_decay)
        if "table" in gradients:
            wholes = [state["table"] for state in states]
            parts = wholes if rows is None else [whole.index_select(0, rows) for whole in wholes]
            table = [[tensor] for tensor in (gradients["table"], *parts, self.steps["table"])]
            self._adamw(table, rate * self.table_pace, self.table_decay)
            if rows is not None:
                for whole, part in zip(wholes, parts, strict=True):
                    whole.index_copy_(0, rows, part)

    def _adamw(self, tensors: list[list[torch.Tensor]], rate: float, decay: float) -> None:
        gradients, weights, first, second, steps = tensors
        options = SETTINGS | {"fused": True, "lr": rate, "weight_decay": decay}
        adamw(weights, gradients, first, second, [], steps, **options)

    def fold_in(self, share: float) -> None:
        """Move the average this far towards the current weights."""
        for name, w in self.weights.items():
            self.average[name].lerp_(w, share)
