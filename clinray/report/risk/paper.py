"""The figures that Kim, Piao and Kim (ACL 2023) report on MIMIC-III, shown only beside a run of the same study."""

from typing import Any

from clinray.report.risk.table import Estimate, Table

# Their Table 1, whose two outcomes add up to 103 fewer than its stays.
STATISTICS = {
    "Patients": 17_927,
    "Stays": 21_013,
    "Stays with label 0": 18_231,
    "Stays with label 1": 2_679,
    "Notes a stay": Estimate(13.29, sd=7.84, style=",.1f"),
    "Words a stay": Estimate(1385.62, sd=1079.57, style=",.1f"),
    "Words a note": Estimate(104.25, sd=66.82, style=",.1f"),
    "Words a category of a stay": Estimate(474.75, sd=531.42, style=",.1f"),
}
# Their Table 3, for the six categories of the protocol.
CATEGORIES = {
    "Radiology": 17466,
    "ECG": 16410,
    "Nursing/other": 12347,
    "Echo": 7935,
    "Nursing": 3562,
    "Physician": 3545,
}

# Their Tables 2 and 4, in per cent: (mean, SD) of AUPRC and AUROC for all stays, then hypertension, then diabetes.
_MORTALITY: dict[str, list[tuple[float, float | None]]] = {
    "word2vec-mlp": [(13.49, 1.68), (56.65, 5.12), (16.82, 1.78), (53.56, 4.20), (18.15, 1.42), (51.94, 3.40)],
    "fasttext": [(17.06, 0.08), (62.37, 0.11), (25.56, 0.28), (62.39, 0.18), (31.33, 0.33), (67.59, 0.20)],
    "bilstm": [(17.67, 4.19), (58.75, 5.78), (21.75, 5.25), (57.39, 6.11), (27.52, 7.57), (61.86, 8.38)],
    "bilstm-attention": [(17.96, 0.61), (62.63, 1.31), (26.05, 1.80), (63.24, 1.57), (33.01, 3.53), (68.89, 1.58)],
    "textcnn": [(20.34, 0.67), (68.25, 0.54), (27.10, 1.82), (66.10, 1.20), (36.89, 2.54), (71.83, 1.69)],
    "texting": [(34.50, 7.79), (78.20, 4.27), (36.63, 8.30), (80.12, 4.05), (36.13, 8.66), (80.28, 3.84)],
    "induct-gcn": [(43.03, 1.96), (82.23, 0.72), (41.06, 2.95), (85.56, 1.24), (40.59, 3.07), (84.42, 1.45)],
    "hypergat": [(44.42, 1.96), (84.00, 0.84), (42.32, 1.78), (86.41, 1.01), (40.08, 2.45), (85.03, 1.20)],
    "t-hgnn": [(45.85, 1.91), (84.29, 0.31), (43.53, 2.01), (87.07, 0.64), (40.47, 2.29), (85.48, 0.92)],
    "tm-hgnn": [(48.74, 0.60), (84.89, 0.42), (47.27, 1.21), (87.75, 0.54), (42.22, 1.25), (85.86, 0.73)],
    "structured-lstm": [(39.86, None), (81.98, None)],
    "transformer": [(16.77, None), (62.16, None)],
}
# Their Table 5: AUROC and F1.
_AKI = {"transformer": (0.762, 0.484), "tm-hgnn": (0.847, 0.462)}


def task(metrics: dict[str, Any]) -> str | None:
    """The run's task, if it followed the paper's protocol on MIMIC-III."""
    source = "".join(filter(str.isalnum, str(metrics.get("source")).casefold()))
    same = metrics.get("protocol") == "paper" and source in {"mimiciii", "mimic3"} and not metrics.get("synthetic")
    return metrics.get("task") if same else None


def scores(metrics: dict[str, Any]) -> Table | None:
    models = metrics["models"]
    if task(metrics) == "aki":
        rows: list[list[Any]] = [
            [model, _spread(models[model], "auroc"), auroc, _spread(models[model], "f1"), f1]
            for model, (auroc, f1) in _AKI.items()
            if model in models
        ]
        caption = "Beside the paper's Table 5 (mean ± SD over seeds); its transformer is Clinical-Longformer"
        return Table("paper", caption, ["Model", "AUROC", "AUROC in the paper", "F1", "F1 in the paper"], rows)
    if task(metrics) != "mortality":
        return None
    rows = []
    for position, group in enumerate(["all", "hypertension", "diabetes"]):
        for model, figures in _MORTALITY.items():
            if model in models and (pair := figures[2 * position : 2 * position + 2]):
                groups = models[model]["subgroups"].get(group, {})
                ours = models[model] if group == "all" else groups.get("yes", {})
                auprc, auroc = (Estimate(mean / 100, sd=sd and sd / 100) for mean, sd in pair)
                rows.append([group, model, _spread(ours, "auprc"), auprc, _spread(ours, "auroc"), auroc])
    caption = "Beside the paper's Tables 2 and 4 (mean ± SD); its transformer is ClinicalXLNet, not pretrained"
    columns = ["Stays", "Model", "AUPRC", "AUPRC in the paper", "AUROC", "AUROC in the paper"]
    return Table("paper", caption, columns, rows, labels=2)


def _spread(scores: dict[str, Any], name: str) -> Estimate:
    return Estimate(scores[name]["value"], sd=scores[name]["sd"]) if scores else Estimate(None)
