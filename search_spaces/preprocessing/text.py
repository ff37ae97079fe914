"""Count the words or the character sequences of each text."""

from sklearn.feature_extraction.text import CountVectorizer

from harness import Choice, Facts, FromData, Option, Stage, Step, When, sweeps

MIN_DF = FromData(lambda data: 2 if data.rows >= 500 else 1)


def is_small(data: Facts) -> bool:
    return data.rows * data.text_length < 2e6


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
            when=lambda data: not data.is_unspaced,
        ),
        "characters": Option(
            Step(
                CountVectorizer,
                analyzer=When(lambda data: data.is_unspaced, "char", "char_wb"),
                ngram_range=When(
                    lambda data: data.is_unspaced,
                    When(is_small, Choice((1, 2), (1, 3)), (1, 2)),
                    (2, 4),
                ),
                min_df=MIN_DF,
                max_features=100_000,
            ),
            when=lambda data: data.is_unspaced or is_small(data),
        ),
        "drop": Option("drop", needs=lambda data: data.numeric + data.categorical),
    },
    families="all",
    first=[
        {"text": "drop"},
        {"text": "characters"},
        {"text.characters.ngram_range": "(1, 3)"},
    ],
    shortcuts={CountVectorizer: sweeps.counts_once},
)
