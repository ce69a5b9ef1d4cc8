"""Scores a CSV file with pandas and scikit-learn, and prints the results under the names of `syncless score`."""

import argparse
import json
import time

import pandas as pd
from sklearn import metrics

SCORERS = {
    "MeanSquaredError": metrics.mean_squared_error,
    "BinaryAccuracy": lambda target, preds: metrics.accuracy_score(target, preds > 0.5),
    "BinaryF1Score": lambda target, preds: metrics.f1_score(target, preds > 0.5),
    "BinaryAUROC": metrics.roc_auc_score,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine")
    parser.add_argument("file")
    parser.add_argument("--metric", action="append", choices=SCORERS)
    parser.add_argument("--group-by")
    arguments = parser.parse_args()
    start = time.perf_counter()
    dtypes = {"preds": "float64", "target": "int8"} | ({arguments.group_by: "category"} if arguments.group_by else {})
    table = pd.read_csv(arguments.file, engine=arguments.engine, usecols=list(dtypes), dtype=dtypes)
    groups = list(table.groupby(arguments.group_by)) if arguments.group_by else []

    def score(name: str, rows: pd.DataFrame) -> float:
        return float(SCORERS[name](rows["target"].to_numpy(), rows["preds"].to_numpy()))

    results: dict[str, object] = {}
    for name in arguments.metric:
        results[f"{name}.overall" if groups else name] = score(name, table)
        if groups:
            results[f"{name}.by_group"] = {
                group: score(name, rows) for group, rows in sorted(groups, key=lambda x: x[0])
            }
    print(json.dumps(results | {"seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    main()
