"""A hospital's own verdicts: read, held against each step's flags and omissions, and used to refit the threshold."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.auditing.known_errors import best_threshold, flag_scores, judged_sentences, omission_scores
from clinray.auditing.reviews import ERRORS, OMITTED, Review
from clinray.errors import InputError
from clinray.options.audit import AuditOptions
from clinray.pipelines.audit.review_files import as_known, read_review
from clinray.pipelines.provenance.corpus import of_admissions
from clinray.pipelines.runtime.folder import RECORD
from clinray.records.files import values
from clinray.records.files.storage import Location
from clinray.records.files.tables import KEY, filled
from clinray.records.hashes import hashes_of
from clinray.records.sources.source import Source
from clinray.report.provenance.review import summary_keys

_FOLDS = 10
_ELSEWHERE = "no error in --gold lies within an audited summary; check its ids and offsets"


@dataclass(frozen=True)
class Verdicts:
    errors: pa.Table | None = None
    omissions: pa.Table | None = None
    review: Review | None = None  # if they come from the review page; then only the summaries that are done count

    def check_ids(self, drafts: pa.Table) -> None:
        """Before the checker's hours, and not after them."""
        keys = summary_keys(drafts, "note_id")
        if self.errors and not pc.any(pc.is_in(summary_keys(self.errors), keys)).as_py():
            raise InputError(_ELSEWHERE)
        if self.review and not {"\0".join(each.summary) for each in self.review.verdicts} & set(keys.to_pylist()):
            raise InputError("no verdict in --gold is of an audited summary; check that it belongs to these drafts")

    def judge(
        self, summaries: pa.Table, flags: pa.Table, omitted: pa.Table
    ) -> tuple[dict[str, pa.Table], Counter[str]]:
        """The sentences of some `summaries`, which are notes, and sums for the rest. `flags` are of any score."""
        if self.review:
            done = pa.array(map("\0".join, self.review.done), pa.string())
            summaries = summaries.filter(pc.is_in(summary_keys(summaries, "note_id"), done))
            omitted = omitted.filter(pc.is_in(summary_keys(omitted), done))
        tables, sums, keys = {}, Counter[str](), summary_keys(summaries, "note_id")
        if self.errors is not None:
            lengths = pc.utf8_length(summaries["text"]).take(pc.index_in(summary_keys(self.errors), keys))
            errors = self.errors.filter(pc.less_equal(self.errors["summary_end"], lengths))
            tables["sentences"] = judged_sentences(summaries, errors, flags).select(["admission_id", "wrong", "score"])
            sums.update(errors=len(errors), faultless=len(keys) - len(summary_keys(errors).unique()))
        if self.omissions is not None:
            sums.update(omission_scores(self.omissions.filter(pc.is_in(summary_keys(self.omissions), keys)), omitted))
        return tables, sums

    def scores(self, sentences: pa.Table | None, sums: Counter[str], threshold: float, seed: int) -> dict[str, Any]:
        """`gold` in metrics.json."""
        scores: dict[str, Any] = {}
        if self.errors is not None and sentences is not None:
            if len(self.errors) and not sums["errors"]:
                raise InputError(_ELSEWHERE)
            scores = {"errors": len(self.errors), "errors_scored": sums["errors"]}
            scores["summaries_without_errors"] = sums["faultless"]
            scores |= {"flags": flag_scores(sentences, threshold), "refit": refit(sentences, threshold, seed)}
        if self.omissions is not None:
            scores["omissions"] = {"given": len(self.omissions)} | {n: sums[n] for n in ("known", "found", "others")}
        return scores


def read_verdicts(source: Source, options: AuditOptions, admissions: pa.Array | None) -> Verdicts:
    errors, omissions = (Location.of(path) if path else None for path in (options.gold, options.gold_omissions))
    if errors and (review := read_review(source.reader, errors)):
        source.files.append(errors)
        if not review.done:
            return Verdicts(review=review)
        known = _read(source, omissions, "source") if omissions else as_known(review, OMITTED, "source")
        wrong = as_known(review, ERRORS, "summary")
        return Verdicts(of_admissions(wrong, admissions), of_admissions(known, admissions), review)
    if errors and not omissions and not (errors.parent / RECORD).exists():  # A run's own omissions are no verdicts.
        beside = errors.parent / f"omissions.{errors.name.partition('.')[2]}"
        omissions = beside if beside.exists() else None
    return Verdicts(
        of_admissions(_read(source, errors, "summary"), admissions) if errors else None,
        of_admissions(_read(source, omissions, "source"), admissions) if omissions else None,
    )


def _read(source: Source, where: Location, side: str) -> pa.Table:
    columns = dict.fromkeys(["admission_id", "summary_note_id", f"{side}_note_id"], KEY)
    columns |= dict.fromkeys([f"{side}_start", f"{side}_end"], filled(values.integers))
    rows = source.reader.open(where, columns).read()
    source.files.append(where)
    starts, ends = rows[f"{side}_start"].to_numpy(), rows[f"{side}_end"].to_numpy()
    if len(wrong := np.flatnonzero((starts < 0) | (starts >= ends))):
        raise InputError(f"{where.name} row {wrong[0] + 1}: {side}_start must be 0 or more, and less than {side}_end")
    return rows


def refit(sentences: pa.Table, threshold: float, seed: int) -> dict[str, Any] | None:
    """The best threshold, and its scores when each fold of admissions is flagged by a threshold from the others.

    A fold for which the others can choose none keeps `threshold`. With one admission, there are no such scores.
    """
    if (best := best_threshold(sentences)) is None:
        return None
    admissions = sentences["admission_id"].combine_chunks().dictionary_encode()
    places = hashes_of(f"{seed} {name}" for name in admissions.dictionary.to_pylist()).argsort().argsort()
    if (folds := min(_FOLDS, len(places))) < 2:
        return {"threshold": best, "folds": folds, "out_of_fold": None}
    fold_of, scores = (places % folds)[admissions.indices.to_numpy()], sentences["score"].to_numpy()
    chosen = np.array([best_threshold(sentences.filter(fold_of != fold)) or threshold for fold in range(folds)])
    flagged = pa.table({"wrong": sentences["wrong"], "score": np.where(scores >= chosen[fold_of], scores, 0)})
    return {"threshold": best, "folds": folds, "out_of_fold": flag_scores(flagged, 0)}
