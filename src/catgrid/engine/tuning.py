"""A seeded Optuna search."""

from collections.abc import Callable
from typing import Any

RANDOM_TRIALS = 5

Params = dict[str, Any]
Trial = dict[str, Any]  # number, params and error; or, if it failed, a reason and no error


def _distribution(space: dict[str, Any]) -> Any:
    from optuna import distributions

    if "choices" in space:  # by position, since Optuna cannot store a list as a choice
        return distributions.CategoricalDistribution(range(len(space["choices"])))
    whole = isinstance(space["low"], int) and isinstance(space["high"], int)
    kind = distributions.IntDistribution if whole else distributions.FloatDistribution
    return kind(space["low"], space["high"], log=space.get("log", False))


def suggest(spaces: dict[str, Any], seed: int, errors: list[float | None]) -> Params:
    """The settings to try after trials with these errors; None marks one that failed.

    Replaying the trials puts the sampler in the state that they left it in, in any process.
    """
    search = _searches.get(key := repr((spaces, seed)))
    if search is None or search.errors != errors[: len(search.errors)]:
        _searches.clear()
        search = _searches[key] = _Search(spaces, seed)
    for error in errors[len(search.errors) :]:
        search.tell(error)
    return search.params()


class _Search:
    def __init__(self, spaces: dict[str, Any], seed: int) -> None:
        import optuna

        optuna.logging.set_verbosity(optuna.logging.WARNING)
        sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=RANDOM_TRIALS)
        self.study, self.spaces = optuna.create_study(sampler=sampler), spaces
        self.errors: list[float | None] = []
        self._ask()

    def _ask(self) -> None:
        self.asked = self.study.ask({k: _distribution(v) for k, v in self.spaces.items()})

    def tell(self, error: float | None) -> None:
        # A crash counts as the worst result, so that the search moves away from its settings.
        self.study.tell(self.asked, float("inf") if error is None else error)
        self.errors.append(error)
        self._ask()

    def params(self) -> Params:
        return {
            name: self.spaces[name]["choices"][value] if "choices" in self.spaces[name] else value
            for name, value in self.asked.params.items()
        }


_searches: dict[str, _Search] = {}  # the latest, so that each trial is replayed only once


def search(
    budget: int, next_params: Callable[[list], Params], attempt: Callable[[int, Params], Trial]
) -> list[Trial]:
    """Trial 0 is the defaults, and `budget` more follow."""
    trials = [attempt(0, {})]
    for number in range(1, budget + 1):
        trials.append(attempt(number, next_params([trial.get("error") for trial in trials[1:]])))
    return trials


def best(trials: list[Trial]) -> Params:
    scored = [trial for trial in trials if "error" in trial]
    return min(scored, key=lambda trial: trial["error"])["params"] if scored else {}
