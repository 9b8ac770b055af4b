"""`flags.parquet`: the lines of a summary that are worth a reviewer's time, each beside what the chart says."""

import pyarrow as pa

from clinray.auditing.findings import NOWHERE, REASONS, UNSUPPORTED, Finding, tokens_of
from clinray.auditing.judging import Judged
from clinray.auditing.record.record import Record
from clinray.auditing.scores import severity
from clinray.records.schema import MATCHES

# The summary's and the source's spans are whole sentences. The `words` spans are what differs within them.
FLAGS = pa.schema(
    [
        *list(MATCHES)[:4],
        ("reason", pa.string()),
        *list(MATCHES)[4:],
        *((f"{side}_words_{edge}", pa.int64()) for side in ("summary", "source") for edge in ("start", "end")),
        ("score", pa.float64()),
        *((name, pa.string()) for name in ("severity", "summary_text", "source_text")),
    ]
)
_NEAR = 0.3  # of a claim's weight; a sentence with less is not worth showing as its nearest evidence


def flag_rows(judged: list[Judged], threshold: float) -> list[dict]:
    """For each sentence, its likeliest flag of each reason."""
    chosen: dict[tuple[int, int], dict] = {}
    for score, each in sorted(((each.score, each) for each in judged), key=lambda scored: -scored[0]):
        if score >= threshold and (finding := each.scorer.reason(each.findings + each.verdicts)):
            key = each.evidence.clause.sentence, REASONS.index(finding.signal.reason)
            if key not in chosen:
                chosen[key] = _row(each, finding) | {"score": score}
    return [chosen[key] for key in sorted(chosen)]


def _row(judged: Judged, finding: Finding) -> dict:
    evidence, reason, source = judged.evidence, finding.signal.reason, finding.source
    record = evidence.record
    if reason == UNSUPPORTED:
        source = next((tokens_of(each) for each in evidence.cover[:1] if evidence.share(each) >= _NEAR), NOWHERE)
    row = {"admission_id": record.chart.admission_id, "reason": reason, "severity": severity(evidence, reason)}
    row |= cite(record, "summary", finding.words)
    if finding.event >= 0 and record.events:
        text = record.events.text(finding.event)
        spans = {"source_start": 0, "source_end": len(text), "source_words_start": 0, "source_words_end": len(text)}
        return row | spans | {"source_note_id": record.events.note_id(finding.event), "source_text": text}
    return row | (cite(record, "source", source) if source else {})


def cite(record: Record, side: str, words: range) -> dict:
    """The columns for some tokens and their sentence."""
    prose, sentence = record.prose, record.prose.sentence_of[words.start]
    return {
        f"{side}_note_id": record.chart.note_ids[prose.notes[sentence]],
        f"{side}_start": int(prose.starts[sentence]),
        f"{side}_end": int(prose.ends[sentence]),
        f"{side}_words_start": int(prose.tokens.starts[words.start]),
        f"{side}_words_end": int(prose.tokens.ends[words.stop - 1]),
        f"{side}_text": prose.sentence(sentence),
    }
