"""Weigh the counts of a text's terms."""

from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import Binarizer

from harness import Choice, Option, Stage, Step

stage = Stage(
    on="text",
    order=20,
    options={
        "tfidf": Step(TfidfTransformer, sublinear_tf=Choice(True, False)),
        "binary": Option(Step(Binarizer), when=lambda data: data.takes_sparse),
        "counts": None,
    },
    default=["tfidf", "binary"],
    families="all",
)
