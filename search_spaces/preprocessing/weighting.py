"""Weigh the counts of a text's terms, or the entries of a sparse matrix."""

from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import Binarizer, MaxAbsScaler

from harness import Choice, Option, Stage, Step, When

stage = Stage(
    on="text",
    order=20,
    options={
        "as_given": Option(None, when=lambda data: data.is_matrix),
        # The logarithm of an entry below 1 would be negative.
        "tfidf": Step(
            TfidfTransformer,
            sublinear_tf=When(lambda data: data.is_matrix, False, Choice(True, False)),
        ),
        "binary": Option(Step(Binarizer), when=lambda data: data.takes_sparse),
        "counts": None,
        "maxabs": Option(Step(MaxAbsScaler), when=lambda data: data.is_matrix),
    },
    default=["as_given", "tfidf", "binary", "maxabs"],
    families="all",
)
