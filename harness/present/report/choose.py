"""Each task's `Examiner`."""

from harness.config.options import TaskName
from harness.present.report.classification.examiner import ClassExaminer
from harness.present.report.examiner import Examiner
from harness.present.report.regression.examiner import QuantityExaminer
from harness.store.stored import StoredRun

EXAMINERS: dict[TaskName, type[Examiner]] = {
    "classification": ClassExaminer,
    "regression": QuantityExaminer,
}


def examiner_for(run: StoredRun) -> Examiner:
    return EXAMINERS[run.target.task](run)
