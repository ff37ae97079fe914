"""A small neural network of fully connected layers."""

from sklearn.neural_network import MLPClassifier, MLPRegressor

from harness import ByTask, Choice, Family, Float, FromData, Sweep, sweeps

family = Family(
    ByTask(MLPClassifier, MLPRegressor),
    params={
        # Epochs. Its own early stopping would ignore groups and time.
        "max_iter": Sweep(3, 6, 12, 24, 48, 100, via=sweeps.epochs, patience=1),
        "hidden_layer_sizes": Choice((128,), (128, 64)),
        "alpha": Float(1e-4, 3, log=True),
        "learning_rate_init": 0.004,
        "batch_size": FromData(lambda data: min(max(data.rows // 12, 16), 256)),
    },
    first=[
        {"alpha": 0.01},
        {"hidden_layer_sizes": "(128, 64)"},
        {"alpha": 0.3},
        {"scale": "minmax"},
        {"scale": "quantile"},
    ],
    pace="slow",
    when_named=True,
)
