"""What default runs reach on text and on imbalanced data."""

import tempfile

from common import TARGETS, print_table, saved, table, timed_run

CASES = [
    ("mammography", "f1"),
    ("newsgroups3", "f1_macro"),
    ("sms_spam", "f1"),
    ("waimai_10k", "f1_macro"),
]


def measure(name, metric, scratch):
    path = saved(table(name), scratch, name)
    board, cost = timed_run(path, scratch, "--target", TARGETS[name], "--metric", metric)
    assert (board.table["status"] == "ok").all(), board
    return {
        "Dataset": name,
        "Metric": metric,
        "Best family": board.best.family,
        "Score": f"{board.best.score:.4f}",
        "blend": f"{board['blend'].score:.4f}",
        "All families": f"{cost.seconds:.0f} s",
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_table(measure(*case, scratch) for case in CASES)
