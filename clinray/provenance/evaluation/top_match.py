"""The protocol of the paper's Table 5, for comparison with it. It is told the right note, so it flatters any method.

The whole summary is matched with a gold source note alone, and the one strongest match is scored against each gold
span between the two, by the tokens that they share.
"""

from collections import Counter, defaultdict
from collections.abc import Callable

import numpy as np
import pyarrow as pa

from clinray.provenance.evaluation.similarity import rouge
from clinray.records.schema import NOTES, SUMMARY, UNCATEGORISED, conform
from clinray.text.segment.tokens import tokenize

COLUMNS = {
    "precision": "SE P",
    "recall": "SE R",
    "f1": "SE F1",
    "correct": "SE CO",
    "rouge1": "ROUGE1",
    "rouge2": "ROUGE2",
    "rougeL": "ROUGEL",
    "exact": "EM",
}


def tally_top_matches(
    texts: dict[str, str], gold: list[dict], match: Callable[[pa.Table], pa.Table], by_flow: bool
) -> Counter[tuple[str, str, str]]:
    """Sums of each column over one admission's gold links, for each side. `match` links a table of notes."""
    pairs, tally = defaultdict(list), Counter[tuple[str, str, str]]()
    for link in gold:
        pairs[link["summary_note_id"], link["source_note_id"]].append(link)
    for (summary, source), links in pairs.items():
        pair = {"summary": texts[summary], "source": texts[source]}
        notes = {"note_id": list(pair), "admission_id": ["", ""], "category": [SUMMARY, UNCATEGORISED]}
        found = match(conform(pa.table(notes | {"text": list(pair.values())}), NOTES)).to_pylist()
        # The cascade's scores are shares, so its strongest match is the one that accounts for the most text.
        strength = [link["score"] * (1 if by_flow else link["summary_end"] - link["summary_start"]) for link in found]
        for side, text in pair.items():
            tokens = tokenize([text])
            top = _span(found[int(np.argmax(strength))], side) if found else (0, 0)
            for link in links:
                ours, theirs = (
                    (tokens.starts < end) & (tokens.ends > start) for start, end in (top, _span(link, side))
                )
                correct, sizes = int((ours & theirs).sum()), (int(ours.sum()), int(theirs.sum()))
                scores = rouge(text[slice(*top)], text[slice(*_span(link, side))]) | {
                    "precision": 100 * correct / max(sizes[0], 1),
                    "recall": 100 * correct / max(sizes[1], 1),
                    "f1": 200 * correct / max(sum(sizes), 1),
                    "correct": correct,
                    "exact": 100 * (correct == sizes[0] == sizes[1] > 0),
                    "spans": 1,
                }
                tally.update({("top_match", side, name): value for name, value in scores.items()})
    return tally


def _span(link: dict, side: str) -> tuple[int, int]:
    return link[f"{side}_start"], link[f"{side}_end"]
