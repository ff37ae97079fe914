"""Naive Bayes on presence: of words, or of binned numbers and categories."""

from sklearn.naive_bayes import BernoulliNB

from harness import Family, Sweep, sweeps

family = Family(
    BernoulliNB,
    params={"alpha": Sweep(0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, via=sweeps.smoothing)},
    options={
        "scale": ["bins"],
        "encode": ["onehot"],
        "encode_numbers": ["none"],
        "weighting": ["binary"],
        "resample": ["none"],
    },
    first=[{}, {"scale.bins.n_bins": 4}, {"scale.bins.n_bins": 16}, {"scale.bins.n_bins": 2}],
    sparse=True,
    pace="quick",
)
