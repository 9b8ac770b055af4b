"""The audit as it is shipped, on judged drafts, beside two simple baselines.

    python benchmarks/audit_accuracy.py [--data FOLDER] [--answers FILE] [--rules-only] [--sentences FILE] [FOLDER ...]

With no folders, it is run on the sets that it was fitted on. A baseline gets the threshold that suits each set best.
One is the share of a sentence's stems that the chart lacks, and the other the checker alone, on the audit's evidence.
"""

import json
import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import Stemmer
from audit_fit import examples_of
from audit_sets import Judged, Remembering, judged_sets, parser_for
from sklearn.metrics import roc_auc_score, roc_curve

import clinray
from clinray.auditing.audit import audit_admission
from clinray.auditing.checkers import Checker
from clinray.auditing.claims.verdicts import UNCONFIRMED
from clinray.auditing.known_errors import flag_scores, judged_sentences, omission_scores
from clinray.auditing.scores import default_threshold

FAITHFUL = "faithful"  # a group of drafts


def stems(text: str) -> set[str]:
    return set(Stemmer.Stemmer("english").stemWords(re.findall(r"\w+", text.casefold())))


def new_words(judged: Judged, sentences: pa.Table) -> np.ndarray:
    texts, charted = {row["note_id"]: row["text"] for row in judged.rows("drafts")}, dict[str, set[str]]()
    for note in judged.rows("notes"):
        charted.setdefault(note["admission_id"], set()).update(stems(note["text"]))
    rows = sentences.to_pylist()
    said = (stems(texts[row["summary_note_id"]][row["summary_start"] : row["summary_end"]]) for row in rows)
    return np.array([len(own - charted[row["admission_id"]]) / len(own) for own, row in zip(said, rows, strict=True)])


def checker_alone(judged: Judged, checker: Checker) -> np.ndarray:
    """A claim that the rules settled, and that it was never asked about, is given to it as found."""
    flags = [
        each.where
        | {"score": next((own.strength for own in each.verdicts if own.signal == UNCONFIRMED), 2 * each.settled)}
        for each in examples_of(judged, checker)
    ]
    return np.asarray(judged_sentences(judged.drafts, judged.table("errors"), pa.Table.from_pylist(flags))["score"])


def at_its_best(wrong: np.ndarray, scores: np.ndarray) -> str:
    alarms, found, _ = roc_curve(wrong, scores)
    return f"balanced {(1 + (found - alarms).max()) / 2:.3f}, AUROC {roc_auc_score(wrong, scores):.3f}"


def report(judged: Judged, checker: Checker | None) -> None:
    threshold, admissions = default_threshold(bool(checker)), list(judged.admissions())
    audits, whole = (
        [audit_admission(*each, checker=checker, threshold=least) for each in admissions] for least in (None, 0)
    )
    sentences = judged_sentences(judged.drafts, judged.table("errors"), pa.concat_tables(each.flags for each in whole))
    found, wrong, scores = (
        flag_scores(sentences, threshold),
        np.asarray(sentences["wrong"]),
        np.asarray(sentences["score"]),
    )
    print(
        f"  {found['recall']:.1%} of {wrong.sum()} wrong, {found['false_alarms']:.1%} of {(~wrong).sum()} right",
        end=", ",
    )
    print(f"balanced {found['balanced_accuracy']:.3f}, AUROC {roc_auc_score(wrong, scores):.3f}")
    print(f"  flags' mean score {scores[scores >= threshold].mean():.2f}, precision {found['precision']:.2f}")
    baseline = checker_alone(judged, checker) if checker else new_words(judged, sentences)
    print(f"  {'checker alone' if checker else 'new words'}: {at_its_best(wrong, baseline)}")
    faithful = {row["note_id"] for row in judged.rows("drafts") if row.get("group") == FAITHFUL}
    if faithful:
        listed = pa.concat_tables(each.omissions for each in audits)
        omitted, needless = (
            omission_scores(judged.table("omissions"), listed),
            np.isin(listed["summary_note_id"], [*faithful]),
        )
        harms = (
            {row["summary_note_id"] in faithful: row["harm"] for row in each.summaries.to_pylist()} for each in audits
        )
        print(
            f"  {omitted['found']} of {omitted['known']} omissions; {needless.sum() / len(faithful):.2f} needless each"
        )
        print(f"  the faulty draft does more harm in {sum(own[False] > own[True] for own in harms)} of {len(audits)}")


def one_line_cases(file: Path, checker: Checker | None) -> None:
    cases, right, for_its_reason = list(map(json.loads, file.read_text().splitlines())), 0, 0
    for case in cases:
        reasons = clinray.audit(case["summary"], case["chart"], checker=checker)["reason"].to_pylist()
        right += bool(reasons) == bool(case["expected"])
        for_its_reason += case["expected"] in reasons if case["expected"] else not reasons
    print(f"  {right} of {len(cases)} right, and {for_its_reason} for the expected reason")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--rules-only", action="store_true")
    parser.add_argument("--sentences", type=Path, help="one-line cases: chart, summary and the expected reason")
    arguments = parser.parse_args()
    sets = {folder.name: Judged(folder) for folder in arguments.folders} or judged_sets(arguments)
    for checker in [None] if arguments.rules_only else [None, Remembering(arguments.answers)]:
        for name, judged in sets.items():
            print(f"{name}, {'with the checker' if checker else 'rules alone'}", flush=True)
            report(judged, checker)
        if arguments.sentences:
            print("one-line cases")
            one_line_cases(arguments.sentences, checker)


if __name__ == "__main__":
    main()
