"""Naive Bayes on counts: of words, or of binned numbers and categories."""

from sklearn.naive_bayes import MultinomialNB

from harness import Family, Sweep, sweeps

family = Family(
    MultinomialNB,
    params={"alpha": Sweep(0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, via=sweeps.smoothing)},
    options={
        "scale": ["bins", "minmax"],
        "encode": ["onehot"],
        "encode_numbers": ["none"],
        "resample": ["none"],
    },
    first=[{}, {"scale.bins.n_bins": 4}, {"scale": "minmax"}, {"scale.bins.n_bins": 16}],
    sparse=True,
    pace="quick",
)
