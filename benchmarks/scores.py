"""What default searches reach on text and on imbalanced data."""

import tempfile

from common import TARGETS, print_table, saved, table, timed_run

# A family's score does not depend on which others run, and on text the winner is one of these.
LINEAR = "--families=multinomial_nb,bernoulli_nb,logistic"
CASES = [
    ("newsgroups3", "f1_macro", LINEAR),
    ("waimai_10k", "f1_macro", LINEAR),
    ("sms_spam", "f1", LINEAR),
    ("mammography", "f1"),
]


def measure(scratch, name, metric, *options):
    path = saved(table(name), scratch, name)
    board, _ = timed_run(path, scratch, "--target", TARGETS[name], "--metric", metric, *options)
    best = board.best
    return {
        "Dataset": name,
        "Metric": metric,
        "Best family": best.family,
        "Score": f"{best.score:.4f}",
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_table(measure(scratch, *case) for case in CASES)
