"""A seeded Optuna search that resumes from its finished trials."""

from collections.abc import Callable
from copy import deepcopy
from pathlib import Path
from typing import Any

from catgrid.core.files import read_json, write_json

RANDOM_TRIALS = 5


def with_params(run: dict[str, Any], params: dict[str, Any]) -> dict[str, Any]:
    """The run with these model settings; a dotted name reaches into a nested estimator."""
    tuned = deepcopy(run)
    for name, value in params.items():
        *parents, last = name.split(".")
        node = tuned["model"]
        for parent in parents:
            node = node[parent]
        node[last] = value
    if run["encoding"].get("network") == run["model"]:
        tuned["encoding"]["network"] = tuned["model"]
    return tuned


def _distribution(space: dict[str, Any]) -> Any:
    from optuna import distributions

    if "choices" in space:  # by position, since Optuna cannot store a list as a choice
        return distributions.CategoricalDistribution(range(len(space["choices"])))
    whole = isinstance(space["low"], int) and isinstance(space["high"], int)
    kind = distributions.IntDistribution if whole else distributions.FloatDistribution
    return kind(space["low"], space["high"], log=space.get("log", False))


def search(
    spaces: dict[str, Any],
    budget: int,
    seed: int,
    objective: Callable[[dict[str, Any]], float],
    folder: Path,
) -> list[dict[str, Any]]:
    """Trial 0 is the defaults, and `budget` more follow.

    Each trial is a file. Replaying them puts the sampler back in the state that it was in.
    """
    import optuna

    def trial(number: int, params: dict[str, Any]) -> dict[str, Any]:
        path = folder / f"{number}.json"
        if not path.exists():
            write_json(path, {"number": number, "params": params, "error": objective(params)})
        return read_json(path)

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=RANDOM_TRIALS)
    study = optuna.create_study(sampler=sampler)
    trials = [trial(0, {})]
    for number in range(1, budget + 1):
        asked = study.ask({name: _distribution(space) for name, space in spaces.items()})
        params = {
            name: spaces[name]["choices"][value] if "choices" in spaces[name] else value
            for name, value in asked.params.items()
        }
        trials.append(trial(number, params))
        study.tell(asked, trials[-1]["error"])
    return trials
