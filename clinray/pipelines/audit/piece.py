"""What the job does to a few admissions: charts in, tables out."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from clinray.auditing.admission import joined
from clinray.auditing.audit import audit_admission
from clinray.auditing.checkers import Checker
from clinray.auditing.flags import FLAGS
from clinray.auditing.omissions import OMISSIONS
from clinray.auditing.reconciliation import MEDICATIONS
from clinray.auditing.summaries import AUDITED
from clinray.pipelines.audit.checking import CheckerFailed, Remembering
from clinray.pipelines.audit.gold import Verdicts
from clinray.pipelines.provenance.corpus import Charts, Corpus, Piece, of_admissions
from clinray.pipelines.provenance.skipping import SKIPPED, skipped
from clinray.provenance.chart import by_admission
from clinray.records.columns import counts_of
from clinray.records.schema import NOTES, is_summary
from clinray.report.provenance.review import review_list
from clinray.text.clinical.lexicon import Lexicon

_SCHEMAS = {"flags": FLAGS, "omissions": OMISSIONS, "summaries": AUDITED, "event_notes": NOTES}
_SCHEMAS["medications"] = MEDICATIONS
_CHECKED, _UNCHECKED = 4, 100  # the most admissions in a piece, with and without a checker
_PIECES = 64  # that a small job with a checker is cut into, if it has the admissions
_IN_A_SHARD = 100  # admissions, about


def cut(corpus: Corpus, checked: bool) -> list[Piece]:
    """Pieces of a minute or less. They depend on the data alone, so that a job resumes on any cluster."""
    from clinray.steps.reading import shard_of

    count, size = corpus.shards.count, _CHECKED if checked else _UNCHECKED
    held = Counter(dict.fromkeys(range(count), _IN_A_SHARD))
    if corpus.admissions is not None:
        held = Counter(shard_of(admission, count) for admission in corpus.admissions.to_pylist())
        size = min(max(held.total() // _PIECES, 1), size) if checked else size
    parts = {shard: math.ceil(held[shard] / size) for shard in sorted(held)}
    return [Piece(shard, part, own) for shard, own in parts.items() for part in range(own)]


@dataclass(frozen=True)
class Auditor:
    checker: Callable[[], Checker | None]
    lexicon: Lexicon
    added_headings: str
    threshold: float
    verdicts: Verdicts

    def audit(self, charts: Charts) -> tuple[dict[str, pa.Table], dict[str, Any]]:
        """A step's tables, and its counts."""
        summaries = charts.notes.filter(is_summary(charts.notes["category"]))
        notes, events = of_admissions(charts.notes, summaries["admission_id"].unique()), by_admission(charts.events)
        loaded = self.checker() if len(notes) else None
        checker, found = Remembering(loaded) if loaded else None, defaultdict(list)
        for admission, own in by_admission(notes).items():
            given: dict[str, Any] = {"checker": checker, "lexicon": self.lexicon, "added_headings": self.added_headings}
            audit = partial(audit_admission, own, events.get(admission), **given)
            try:
                audited = audit(threshold=self.threshold)
                if self.verdicts.errors is not None:  # A refit needs the lower scores too. No question is put again.
                    found["scored"].append(audit(threshold=0).flags)
            except CheckerFailed:
                raise
            except Exception as error:
                found["skipped"].append(skipped(admission, error))
                continue
            for name in _SCHEMAS:
                found[name].append(getattr(audited, name))

        tables = {name: joined(found[name], schema) for name, schema in (_SCHEMAS | {"skipped": SKIPPED}).items()}
        tables["review"] = review_list(tables["flags"], [notes, tables["event_notes"]], charts.drafts)
        summaries = summaries.filter(pc.is_in(summaries["admission_id"], tables["summaries"]["admission_id"].unique()))
        judged, sums = self.verdicts.judge(summaries, joined(found["scored"], FLAGS), tables["omissions"])
        return tables | judged, {
            "dropped": charts.dropped + Counter({"Of an admission with no summary": len(charts.notes) - len(notes)}),
            "severities": counts_of(tables["flags"]["severity"]),
            "omissions": counts_of(tables["omissions"]["kind"]),
            "asked": {"questions": len(checker.answers) if checker else 0},
            "unusable": checker.unusable if checker else {},
            "gold": sums,
        }
