"""Sets the decays and the dropout during one fit, from how the network does on held-out rows.

A clean table needs almost none, and a noisy one a great deal. The sign of too little is
overconfidence: the held-out loss would fall if the outputs, or one category's vectors, shrank.
"""

from dataclasses import dataclass

import numpy as np

PRIOR = 10.0  # the precision of the belief that nothing should shrink
GAIN = 3.5  # the rise of a pressure in one round, per share of overconfidence
FEW_ROWS = 100  # with so many, a network that may explain nothing is only half believed


@dataclass
class Regulariser:
    rows: int  # of the training table
    pressures: np.ndarray  # per category, the logarithm of a factor on its decay
    pressure: float = 0.0  # the same for the whole network
    noise: float = 1.0  # the least held-out loss so far, as a share of that of the mean
    excess: float = 0.0  # the share by which the outputs should shrink

    def update(self, noise: float, overall: np.ndarray, by_category: list[np.ndarray]) -> None:
        """The arrays hold each row's derivative of the log loss by a factor on that part."""
        # An upper bound, since a few held-out rows can be lucky.
        self.noise = min(self.noise, noise + 2 * (noise / len(overall)) ** 0.5)
        self.pressure = float(np.clip(self.pressure + _push(overall), -1, 3))
        pushes = np.array([_push(derivatives) for derivatives in by_category])
        self.pressures = np.clip(self.pressures + pushes, -2, 4)
        # A network that explains nothing gets no benefit of the doubt.
        self.excess = float(np.clip(_excess(overall, PRIOR * (1 - self.noise)), 0, 1))

    @property
    def doubt(self) -> float:
        """Near 1 for a small and noisy table, and near 0 for a large or a clean one."""
        return self.noise**2 * FEW_ROWS / (FEW_ROWS + self.rows)

    @property
    def confidence(self) -> float:
        return (1 - self.excess) * (1 - self.doubt)

    @property
    def weight_decay(self) -> float:
        return float(self.noise * np.exp(self.pressure) + 0.015)

    @property
    def table_decays(self) -> np.ndarray:
        return (self.noise + 0.05) * np.exp(self.pressures + self.pressure / 2)

    @property
    def dropout(self) -> float:
        return float(self.noise**1.3 * np.exp(self.pressure / 4))


def _excess(derivatives: np.ndarray, prior: float) -> float:
    """The share by which a part should shrink: one Newton step, with a prior on no change."""
    return float(derivatives.sum() / (np.square(derivatives).sum() + prior or 1))


def _push(derivatives: np.ndarray) -> float:
    return float(np.clip(GAIN * _excess(derivatives, PRIOR), -0.5, 1))
