"""Optuna's samplers by name, and a user's own, seeded for one tuning."""

import copy
import warnings
from collections.abc import Callable
from importlib.util import find_spec

from optuna import samplers
from optuna.exceptions import ExperimentalWarning
from optuna.samplers import BaseSampler
from optuna.samplers._lazy_random_state import LazyRandomState

from harness.errors import SettingsError, unknown

DEFAULT = "tpe"
STARTUP_TRIALS = 3
BY_NAME: dict[str, Callable[[int], BaseSampler]] = {
    DEFAULT: lambda seed: samplers.TPESampler(seed=seed, n_startup_trials=STARTUP_TRIALS),
    "random": lambda seed: samplers.RandomSampler(seed),
    "qmc": lambda seed: samplers.QMCSampler(
        seed=seed, scramble=True, warn_independent_sampling=False
    ),
    "gp": lambda seed: samplers.GPSampler(seed=seed, n_startup_trials=STARTUP_TRIALS),
}


def require_sampler(given: object) -> None:
    if isinstance(given, samplers.GridSampler | samplers.BruteForceSampler):
        raise SettingsError("To try every combination, give `space` and exhaustive=True instead.")
    if isinstance(given, BaseSampler):
        return
    if given not in list(BY_NAME):
        raise SettingsError(unknown("sampler", given, BY_NAME))
    if given == "gp" and not find_spec("torch"):
        raise SettingsError("The gp sampler needs PyTorch: `pip install torch`.")


def sampler_for(given: str | BaseSampler, seed: int) -> BaseSampler:
    """A copy for each tuning, since a shared one's draws would depend on which asked first."""
    if isinstance(given, str):
        with warnings.catch_warnings(action="ignore", category=ExperimentalWarning):
            return BY_NAME[given](seed)
    own = copy.deepcopy(given)
    _seed_if_unseeded(own, seed)
    return own


def _seed_if_unseeded(sampler: BaseSampler, seed: int) -> None:
    """Optuna has no call for it. Its samplers keep their generators, and each other, as fields."""
    for offset, part in enumerate(vars(sampler).values()):
        if isinstance(part, BaseSampler):
            _seed_if_unseeded(part, seed + offset)
        elif isinstance(part, LazyRandomState) and part._rng is None:
            part.rng.seed(seed + offset)
