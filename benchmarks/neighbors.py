"""What KNN loses by searching in cells, against an exact search, on one random split."""

import time

import numpy as np
import pandas as pd
from common import SHARED, print_table
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.metrics import accuracy_score, roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

from harness.portable.neighbors import CellNeighborsClassifier

MOST_SCORED = 10_000
# letter is too small for cells, so it gets as many as a table of 150,000 rows would.
CASES = [("classification/letter", 3, 107), ("large/flights_delay", 60, 1000)]


def measure(name, neighbors, cell_rows):
    table = pd.read_parquet(SHARED / "corpus" / f"{name}.parquet")
    y = np.unique(table.pop("target").astype(str), return_inverse=True)[1]
    train, test, y, truth = train_test_split(table, y, test_size=0.2, random_state=0)
    levels = OneHotEncoder(max_categories=32, handle_unknown="ignore", sparse_output=False)
    numbers = make_column_selector(dtype_include="number")
    encoder = make_column_transformer((StandardScaler(), numbers), remainder=levels)
    X, scored = encoder.fit_transform(train), encoder.transform(test[:MOST_SCORED])
    truth = truth[:MOST_SCORED]
    for search, model in {
        "exact": KNeighborsClassifier(neighbors, weights="distance", algorithm="brute"),
        "cells": CellNeighborsClassifier(neighbors, "distance", cell_rows, random_state=0),
    }.items():
        start = time.process_time()
        model.fit(X, y)
        middle, proba = time.process_time(), model.predict_proba(scored)
        end, ranked = time.process_time(), proba[:, 1] if proba.shape[1] == 2 else proba
        yield {
            "Table": name.partition("/")[2],
            "Search": search,
            "Accuracy": f"{accuracy_score(truth, proba.argmax(axis=1)):.4f}",
            "AUC": f"{roc_auc_score(truth, ranked, multi_class='ovr'):.4f}",
            "Fit CPU s": round(middle - start, 1),
            "Predict CPU s": round(end - middle, 1),
        }


if __name__ == "__main__":
    with threadpool_limits(1):
        print_table(row for case in CASES for row in measure(*case))
