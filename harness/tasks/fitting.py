"""Each task's `Estimators` and `Finisher`. Showing a run needs neither, nor scikit-learn."""

from harness.tasks.classification.estimators import Classifiers
from harness.tasks.classification.finishing import ClassFinisher
from harness.tasks.classification.objective import ClassObjective
from harness.tasks.classification.target import Classes
from harness.tasks.estimators import Estimators
from harness.tasks.finisher import Finisher
from harness.tasks.objective import Objective
from harness.tasks.regression.estimators import QuantityFinisher, Regressors
from harness.tasks.regression.target import Quantity
from harness.tasks.target import Target

STRUCTURE = (*Classifiers.structure, *Regressors.structure)
TASK_SLOTS = (Classifiers.slot, Regressors.slot)


def estimators_for(target: Target) -> Estimators:
    if isinstance(target, Classes):
        return Classifiers(target)
    assert isinstance(target, Quantity)
    return Regressors(target)


def finisher_for(objective: Objective) -> Finisher:
    if isinstance(objective, ClassObjective):
        return ClassFinisher(objective)
    return QuantityFinisher(objective)
