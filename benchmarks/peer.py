"""Run one peer in its own environment: `peer.py NAME FILE` prints its time and its answer as JSON."""

import json
import sys
import warnings

import numpy as np
import pandas as pd
from timing import timed


def aequitas(people):
    from aequitas.bias import Bias
    from aequitas.group import Group

    frame = (
        people[["sex", "race"]]
        .astype(object)
        .assign(score=people["selected"], label_value=people["qualified"])
    )

    def job():
        table, _ = Group().get_crosstabs(frame, attr_cols=["sex", "race"])
        return Bias().get_disparity_major_group(table, original_df=frame)

    seconds, table = timed(job, 9)
    return seconds, dict(zip(table["attribute_value"], table["tpr"]))


def fairlearn(people):
    from fairlearn import metrics
    from sklearn.metrics import precision_score

    rates = {
        name: getattr(metrics, name)
        for name in ("selection_rate", "true_positive_rate", "false_positive_rate")
    }

    def job():
        frame = metrics.MetricFrame(
            metrics=rates | {"precision": precision_score},
            y_true=people["qualified"],
            y_pred=people["selected"],
            sensitive_features=people[["sex", "race"]],
        )
        return frame.by_group, frame.difference(), frame.ratio()

    seconds, (table, *_) = timed(job, 2)
    return seconds, {" / ".join(group): rate for group, rate in table["true_positive_rate"].items()}


def error_parity(people):
    from error_parity import RelaxedThresholdOptimizer

    score, label, group = (
        people[["p"]].to_numpy(),
        people["qualified"].to_numpy(),
        people["race"].factorize()[0],
    )

    def job():
        model = RelaxedThresholdOptimizer(
            predictor=lambda x: x[:, 0], constraint="equalized_odds", tolerance=0
        )
        return model.fit(X=score, y=label, group=group)

    seconds, model = timed(job, 3)
    return seconds, {"gap": float(np.ptp(model.groupwise_roc_points, axis=0).max())}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    job = {"aequitas": aequitas, "fairlearn": fairlearn, "error-parity": error_parity}[sys.argv[1]]
    print(json.dumps(job(pd.read_parquet(sys.argv[2]))))
