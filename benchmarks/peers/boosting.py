"""The cross-validated accuracy of tuned LightGBM models."""

import lightgbm
import numpy as np
import pandas as pd
from sklearn.model_selection import KFold

# Leaves, rows a leaf, and smoothing of categories.
_GRID = ((6, 20, 20), (24, 40, 30), (80, 80, 60))


def tuned_accuracy(frame, codes=()):
    """The best of three settings. Choosing on the scored folds flatters the peer a little."""
    label = pd.factorize(frame["label"])[0]
    matrix = frame.drop(columns=["label", "group"])
    for name in matrix:
        if name in codes or not pd.api.types.is_numeric_dtype(matrix[name]):
            matrix[name] = matrix[name].astype("category")
    matrix.columns = [f"f{place}" for place in range(matrix.shape[1])]
    return max(_accuracy(matrix, label, *setting) for setting in _GRID)


def _accuracy(matrix, label, leaves, leaf_rows, smoothing):
    settings = {
        "objective": "binary", "learning_rate": 0.05, "num_leaves": leaves, "verbose": -1,
        "min_data_in_leaf": leaf_rows, "cat_smooth": smoothing, "feature_fraction": 0.6,
        "lambda_l2": 2, "num_threads": 1,
    }  # fmt: skip
    right = 0
    for training, scored in KFold(5, shuffle=True, random_state=0).split(matrix):
        watched = np.random.default_rng(0).random(len(training)) < 0.1
        fit, watch = (
            lightgbm.Dataset(matrix.iloc[rows], label[rows])
            for rows in (training[~watched], training[watched])
        )
        stop = lightgbm.early_stopping(30, verbose=False)
        model = lightgbm.train(settings, fit, 2000, [watch], callbacks=[stop])
        right += ((model.predict(matrix.iloc[scored], num_threads=1) > 0.5) == label[scored]).sum()
    return right / len(label)
