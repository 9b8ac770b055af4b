"""python benchmarks/coders.py FOLDER

How often the evidence for a code is what coders marked for it. FOLDER has CodiEsp's cases.parquet and evidence.parquet.
Of the codes that are rightly predicted on the test split, the share whose strongest span overlaps one of the coders'.
"""

import sys
from pathlib import Path

import pandas as pd

import clinray


def main(folder: Path) -> None:
    cases, marked = (pd.read_parquet(folder / f"{name}.parquet") for name in ("cases", "evidence"))
    cases["admission_id"] = cases.patient_id
    test = cases[cases.split == "test"]
    for name in ("tm-hgnn-plus", "tfidf"):
        model = clinray.train(cases, task="multilabel", model=name)
        predicted = model.predict(test).to_pandas().explode("predicted").rename(columns={"label": "known"})
        right = predicted.rename(columns={"predicted": "label"})[["stay_id", "label"]].merge(
            test.explode("label").rename(columns={"admission_id": "stay_id"})[["stay_id", "label"]]
        )
        top = model.explain(test).to_pandas().sort_values("weight").drop_duplicates(["stay_id", "label"], keep="last")
        pairs = right.merge(top).merge(marked, left_on=["stay_id", "label"], right_on=["patient_id", "label"])
        hits = pairs.query("start_x < end_y and start_y < end_x").drop_duplicates(["stay_id", "label"])
        print(f"{name}: {len(hits) / len(right):.1%} of {len(right):,} right codes")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
