"""Tables whose rows are known to be related, or known to be independent."""

import numpy as np
import pandas as pd


def features(values):
    return pd.DataFrame(values).add_prefix("x")


def shuffled(table, seed=0):
    return table.sample(frac=1, random_state=seed, ignore_index=True)


def noisy(labels, share, random, classes=2):
    is_redrawn = random.random(labels.size) < share
    return np.where(is_redrawn, random.integers(0, classes, labels.size), labels)


def states(rows=1000, count=50, plans=2, noise=0.4, classes=2, seed=0):
    """Independent draws from a small space, in which each combination has a label of its own."""
    random = np.random.default_rng(seed)
    state, plan = random.integers(0, count, rows), random.integers(0, plans, rows)
    labels = random.integers(0, classes, (count, plans))[state, plan]
    table = pd.DataFrame({"state": [f"st{n}" for n in state], "plan": [f"plan{n}" for n in plan]})
    return table.assign(y=noisy(labels, noise, random, classes))


def with_codes(table):
    number = table["state"].str[2:].astype(int)
    return table.assign(code="c" + number.astype(str), region=number // 5, people=number * 1.37)


def one_hot(table):
    return pd.get_dummies(table, columns=["state", "plan"], dtype=int)


def subjects(count=60, each=10, spread=0.3, noise=0.3, classes=2, columns=5, seed=0):
    """Only knowing the subject tells the label, and the features give the subject away."""
    random = np.random.default_rng(seed)
    sizes = np.full(count, each) if isinstance(each, int) else random.integers(*each, count)
    who = np.repeat(np.arange(count), sizes)
    values = random.normal(size=(count, columns))[who]
    table = features(values + random.normal(0, spread, values.shape))
    labels = random.permutation(np.arange(count) % classes)[who]
    return table.assign(who=who, y=noisy(labels, noise, random, classes))


def named(table, name, spell="P{:04}".format):
    return table.assign(who=table["who"].map(spell)).rename(columns={"who": name})


def shops(rows=1500, count=30, shift=0.0, seed=0):
    """Independent sales; the shop bears on the label, and by `shift` on the other features."""
    random = np.random.default_rng(seed)
    shop = random.integers(0, count, rows)
    values = random.normal(size=(rows, 4))
    merit = 2 * random.normal(size=count)[shop] + values[:, 0] + random.logistic(size=rows)
    table = features(values + shift * random.normal(size=(count, 4))[shop])
    return table.assign(who=shop, floor=random.random(count)[shop], y=(merit > 0).astype(int))


def readings(rows=1500, spell=30, classes=2, seed=0):
    """Sensors that drift and a label that comes in spells, with nothing to do with each other."""
    random = np.random.default_rng(seed)
    table = features(random.normal(size=(rows, 4)).cumsum(axis=0))
    return table.assign(y=random.integers(0, classes, rows)[np.arange(rows) // spell])


def minutes(rows):
    return pd.Timestamp("2024-03-13") + pd.to_timedelta(np.arange(rows) * 37, "min")


def jittered(rows=150, times=3, jitter=0.01, columns=6, classes=2, seed=0):
    """Random labels; returns the table and each row's original."""
    random = np.random.default_rng(seed)
    original = random.permutation(np.repeat(np.arange(rows), times))
    values = random.normal(size=(rows, columns))[original]
    table = features(values + random.normal(0, jitter, values.shape))
    return table.assign(y=random.integers(0, classes, rows)[original]), original


def messages(rows=200, times=3, changed=1, words=14, seed=0):
    """Random labels; each copy has some words changed."""
    random = np.random.default_rng(seed)
    original = random.permutation(np.repeat(np.arange(rows), times))
    texts = random.integers(0, 3000, (rows, words))[original]
    texts[:, :changed] = random.integers(0, 3000, (original.size, changed))
    table = pd.DataFrame({"text": [" ".join(f"w{word}" for word in each) for each in texts]})
    return table.assign(y=random.integers(0, 2, rows)[original]), original


def clusters(rows=1000, count=25, spread=0.03, columns=4, seed=0):
    """Independent draws from tight clusters, each with a label of its own."""
    random = np.random.default_rng(seed)
    cluster = random.integers(0, count, rows)
    values = random.normal(size=(count, columns))[cluster]
    return features(values + random.normal(0, spread, values.shape)).assign(y=cluster % 2)


def checkerboard(rows=1200, squares=8, seed=0):
    values = np.random.default_rng(seed).random((rows, 2))
    return features(values).assign(y=(values * squares).astype(int).sum(axis=1) % 2)


def honest(rows=800, columns=5, strength=4.0, seed=0):
    random = np.random.default_rng(seed)
    values = random.normal(size=(rows, columns))
    merit = strength * (values[:, 0] + values[:, 1]) + random.logistic(size=rows)
    return features(values).assign(y=(merit > 0).astype(int))


def births(rows=600, seed=0):
    """The label follows age, and so does a feature."""
    random = np.random.default_rng(seed)
    days = random.integers(0, 20_000, rows)
    table = features(random.normal(size=(rows, 2)) + np.c_[days / 2000, np.zeros(rows)])
    born = pd.Timestamp("1950-01-01") + pd.to_timedelta(days, "D")
    return table.assign(born=born, y=(days + random.normal(0, 2000, rows) > 10_000).astype(int))
