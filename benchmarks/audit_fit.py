"""Fit the audit's scorer, and measure it on each set of judged drafts with weights that were fitted without that set.

    python benchmarks/audit_fit.py [--data FOLDER] [--answers FILE] [--rules-only] [--write]

A weight cannot be negative, and is drawn towards its signal's prior, so a signal that seldom fires keeps its author's
guess. Each set counts the same. `--write` saves the weights that are fitted on all the sets, as `weights.json`.
"""

import json
from dataclasses import asdict, dataclass
from importlib.resources import files
from pathlib import Path

import numpy as np
import pyarrow as pa
from audit_sets import CHART_SETS, Judged, Remembering, judged_sets, parser_for
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from clinray.auditing.audit import histories, read_record
from clinray.auditing.checkers import Checker
from clinray.auditing.findings import Finding
from clinray.auditing.judging import consult, judge
from clinray.auditing.known_errors import flag_scores, judged_sentences
from clinray.auditing.scores import CHECKED, INTERCEPT, RULES_ALONE, Scorer, strongest

CLAIMS_PER_SET = 900  # what each set weighs, against the priors
SPREAD = 0.8  # of a weight about its prior
WRONG = (
    0.12  # the share of wrong claims to which each set is reweighted, since that is the drafter's and not the chart's
)
ALARMS = {RULES_ALONE: 0.1, CHECKED: 0.075}  # the share of the charts' right sentences that a threshold may flag


@dataclass(frozen=True)
class Example:
    where: dict  # the claim, as the columns of a flag
    wrong: bool
    findings: list[Finding]
    verdicts: list[Finding]
    settled: bool  # by the rules, as wrong
    fluency: float


def examples_of(judged: Judged, checker: Checker | None) -> list[Example]:
    errors, examples = judged.rows("errors"), []
    for notes, events in judged.admissions():
        record = read_record(notes, events)
        claims = [each for history, own in histories(record) for summary in own for each in judge(history, summary, {})]
        if checker:
            consult(checker, claims)
        for each in claims:
            clause, tokens = each.evidence.clause, record.prose.tokens
            note_id, start, end = (
                record.chart.note_ids[clause.note],
                int(tokens.starts[clause.start]),
                int(tokens.ends[clause.end - 1]),
            )
            wrong = any(
                row["summary_note_id"] == note_id and row["summary_start"] < end and start < row["summary_end"]
                for row in errors
            )
            where = {
                "admission_id": record.chart.admission_id,
                "summary_note_id": note_id,
                "summary_start": start,
                "summary_end": end,
            }
            examples.append(
                Example(where, wrong, each.findings, each.verdicts, each.is_settled, each.evidence.history.fluency)
            )
    return examples


def fit_weights(sets: list[list[Example]], checked: bool) -> Scorer:
    """The most probable logistic regression, given the priors."""
    rows = []
    for own in sets:
        errors = sum(each.wrong for each in own)
        counts = {True: WRONG / errors, False: (1 - WRONG) / (len(own) - errors)}
        rows += [(each, CLAIMS_PER_SET * counts[each.wrong]) for each in own if each.verdicts or not checked]
    found = [strongest(each.findings + each.verdicts * checked) for each, _ in rows]
    signals = sorted({finding.signal for findings in found for finding in findings})
    inputs = np.zeros((len(rows), len(signals) + 1))  # [claims, signals and the intercept]
    inputs[:, -1] = 1
    for row, findings in enumerate(found):
        inputs[row, [signals.index(each.signal) for each in findings]] = [each.strength for each in findings]
    fluency = np.array([[each.fluency] for each, _ in rows])
    inputs = np.hstack([inputs * (1 - fluency), inputs * fluency])
    wrong, counts = np.array([each.wrong for each, _ in rows]), np.array([count for _, count in rows])
    priors = np.array([*(signal.prior for signal in signals), -4] * 2)
    pulls = np.array(([1 / SPREAD**2] * len(signals) + [0.01]) * 2)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds, away = inputs @ weights, weights - priors
        value = counts @ (np.logaddexp(0, odds) - wrong * odds) + pulls @ away**2 / 2
        return value, inputs.T @ (counts * (expit(odds) - wrong)) + pulls * away

    bounds, names = [(0, None)] * len(signals) + [(None, None)], [*(signal.name for signal in signals), INTERCEPT]
    weights = minimize(loss, priors, jac=True, bounds=bounds * 2).x.round(2).reshape(2, -1).tolist()
    return Scorer(*(dict(zip(names, own, strict=True)) for own in weights), 0)


def scored(judged: Judged, examples: list[Example], scorers: dict[str, Scorer]) -> pa.Table:
    """The set's sentences. With a checker, a claim that it was not asked about keeps the rules' score."""
    flags = []
    for each in examples:
        verdicts = each.verdicts if CHECKED in scorers else []
        if findings := each.findings + verdicts:
            flags.append(
                each.where | {"score": scorers[CHECKED if verdicts else RULES_ALONE].score(findings, each.fluency)}
            )
    return judged_sentences(judged.drafts, judged.table("errors"), pa.Table.from_pylist(flags))


def fit(sets: dict[str, Judged], examples: dict[str, list[Example]], checked: bool) -> tuple[dict[str, Scorer], float]:
    """The scorers, and the lowest threshold that keeps the false alarms on charts within bounds."""
    own = [examples[name] for name in sets]
    scorers = {RULES_ALONE: fit_weights(own, False)} | ({CHECKED: fit_weights(own, True)} if checked else {})
    charts = pa.concat_tables(scored(sets[name], examples[name], scorers) for name in sets if name in CHART_SETS)
    right = np.asarray(charts["score"])[~np.asarray(charts["wrong"])]
    return scorers, round(float(np.quantile(right, 1 - ALARMS[CHECKED if checked else RULES_ALONE])), 2)


def describe(sentences: pa.Table, threshold: float) -> str:
    found, wrong, scores = flag_scores(sentences, threshold), *map(np.asarray, (sentences["wrong"], sentences["score"]))
    flagged = scores >= threshold
    return (
        f"{found['recall']:6.1%} of errors, {found['false_alarms']:5.1%} of right, "
        f"balanced {found['balanced_accuracy']:.3f}, "
        f"AUROC {roc_auc_score(wrong, scores):.3f}, flags' mean score {scores[flagged].mean():.2f} "
        f"and precision {found['precision']:.2f}, at {threshold}"
    )


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--rules-only", action="store_true", help="leave the checker's weights as they are")
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    sets, checker = judged_sets(arguments), None if arguments.rules_only else Remembering(arguments.answers)
    examples = {name: examples_of(judged, checker) for name, judged in sets.items()}
    file = Path(str(files("clinray.auditing").joinpath("weights.json")))
    saved = json.loads(file.read_text())
    for mode in (RULES_ALONE, CHECKED)[: 1 + bool(checker)]:
        whole, whole_threshold = fit(sets, examples, mode == CHECKED)
        saved[mode] = asdict(whole[mode]) | {"threshold": whole_threshold}
        for name, judged in sets.items():
            scorers, threshold = fit({other: sets[other] for other in sets if other != name}, examples, mode == CHECKED)
            print(f"{mode:8}{name:10} left out  {describe(scored(judged, examples[name], scorers), threshold)}")
            print(f"{mode:8}{name:10} fitted on {describe(scored(judged, examples[name], whole), whole_threshold)}")
    if arguments.write:
        file.write_text(json.dumps(saved, indent=2) + "\n")


if __name__ == "__main__":
    main()
