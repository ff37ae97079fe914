"""One scored part's answers along a sweep."""

import numpy as np

from harness.base.arrays import Floats
from harness.base.blame import FamilyFault
from harness.tasks.objective import Objective
from harness.tasks.truth import Truth


class Curve:
    """Cut at that part's own stop: another part may keep the fit going, but that is not seen."""

    def __init__(self, objective: Objective, truth: Truth, patience: int) -> None:
        self.objective, self.truth, self.patience = objective, truth, patience
        self.points: list[Floats] = []
        self.best: Floats = np.array(-np.inf)
        self.stale = 0

    @property
    def has_stopped(self) -> bool:
        return 0 < self.patience <= self.stale

    def add(self, outputs: Floats) -> None:
        if self.has_stopped:
            return
        self.points.append(outputs)
        if self.patience:
            progress = self.objective.progress(self.truth, outputs)
            self.stale = 0 if self.objective.has_progressed(progress, self.best) else self.stale + 1
            self.best = np.maximum(self.best, progress)

    def carried(self, length: int) -> list[Floats]:
        """The points, with the last one carried forward from a stop."""
        if not self.points:
            raise FamilyFault("no swept value is possible with so few rows")
        if not self.has_stopped:
            return self.points
        return self.points + [self.points[-1]] * (length - len(self.points))
