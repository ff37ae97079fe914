"""Count the words or the character sequences of each text, or take a sparse matrix as it is."""

from sklearn.feature_extraction.text import CountVectorizer

from harness import Choice, Facts, FromData, Option, Stage, Step, When, sweeps
from harness.portable.matrices import SparseColumns

MIN_DF = FromData(lambda data: 2 if data.rows >= 500 else 1)


def is_small(data: Facts) -> bool:
    return data.rows * data.text_length < 2e6


def is_text(data: Facts) -> bool:
    return not data.is_matrix


stage = Stage(
    on="text",
    order=10,
    options={
        "words": Option(
            Step(
                CountVectorizer,
                token_pattern=r"\w+|[^\w\s]",  # one-letter words and signs count too
                ngram_range=When(is_small, Choice((1, 1), (1, 2)), (1, 1)),
                stop_words=Choice(None, "english"),
                min_df=MIN_DF,
                max_features=Choice(50_000, 5_000),
            ),
            when=lambda data: not (data.is_unspaced or data.is_wordless),
            needs=is_text,
        ),
        "characters": Option(
            Step(
                CountVectorizer,
                analyzer=When(lambda data: data.is_unspaced, "char", "char_wb"),
                ngram_range=When(
                    lambda data: data.is_unspaced,
                    When(is_small, Choice((1, 2), (1, 3)), (1, 2)),
                    When(
                        lambda data: data.is_wordless and is_small(data),
                        Choice((2, 4), (3, 6)),
                        (2, 4),
                    ),
                ),
                min_df=MIN_DF,
                max_features=100_000,
            ),
            when=lambda data: data.is_unspaced or data.is_wordless or is_small(data),
            needs=is_text,
        ),
        "matrix": Option(Step(SparseColumns), needs=lambda data: data.is_matrix),
        "drop": Option("drop", needs=lambda data: data.numeric + data.categorical),
    },
    families="all",
    first=[
        {"text": "drop"},
        {"text": "characters"},
        {"text.characters.ngram_range": "(1, 3)"},
        {"text.characters.ngram_range": "(3, 6)"},
    ],
    shortcuts={CountVectorizer: sweeps.counts_once},
)
