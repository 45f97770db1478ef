import numpy as np
import pytest
import torch

from catgrid.design import Design, Target
from catgrid.models import mlp_layers as layers
from catgrid.models import mlp_training as training
from catgrid.models.mlp import MLP


@pytest.mark.parametrize(("outputs", "absolute"), [(1, False), (1, True), (3, False)])
@pytest.mark.parametrize("widths", [None, [2, 3]])
@pytest.mark.parametrize("dropout", [0.0, 0.3])
def test_the_gradients_are_autograds(outputs, absolute, widths, dropout):
    rng, mlp = np.random.default_rng(0), MLP(hidden=[6, 5], dropout=dropout)
    mlp.widths, mlp.absolute, embedded = widths, absolute, widths is not None
    state = layers.initial(np.ones((4, outputs)), np.zeros(outputs), 7, widths, mlp.hidden, rng)
    weights = {name: torch.tensor(rng.normal(size=w.shape)).float() for name, w in state.items()}
    y = torch.tensor(rng.integers(3, size=9))
    batch = training.Rows(
        torch.tensor(rng.normal(size=(9, 4))).float(),
        torch.tensor(rng.integers(7, size=(9, 2))),
        y if outputs > 1 else y.float(),
        torch.tensor(rng.random(9)).float(),
    )
    torch.manual_seed(0)
    ours, _ = training._gradients(mlp, weights, batch, sparse=False)
    torch.manual_seed(0)
    found = layers.look_up(weights["table"].requires_grad_(), batch.table_rows, embedded)
    leaves = {name: w.requires_grad_() for name, w in weights.items()}
    predicted = layers.forward(leaves, batch.x, found, embedded, dropout)[-1]
    layers.loss(predicted, batch.y, batch.weight, absolute).backward()
    torch.testing.assert_close(ours, {name: w.grad for name, w in leaves.items()})


def test_a_fit_leaves_torchs_random_state_and_threads_alone():
    X = Design(np.arange(40, dtype=np.float32)[:, None], ("x",))
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    fitted = MLP(min_steps=20, threads=threads + 1)
    fitted.fit(X, Target(np.arange(40.0)))
    fitted.predict(X)
    assert torch.equal(torch.get_rng_state(), state) and torch.get_num_threads() == threads
