"""Convert TracSum (Chu et al. 2025, github.com/chubohao/TracSum) into plain tables.

    python benchmarks/provenance_tracsum.py dataset/test.jsonl FOLDER

One admission is one abstract. Its summary joins the aspect summaries, each linked to every sentence that it cites;
aspects that cite nothing ("Unknown.") are left out. TracSum has no licence, so keep FOLDER out of the repository.
"""

import argparse
import json
from collections import defaultdict
from itertools import accumulate
from pathlib import Path

from clinray.records.schema import MATCHES, SUMMARY


def spans(pieces: list[str]) -> list[tuple[int, int]]:
    """Where each piece stands once they are joined by spaces."""
    starts = accumulate((len(piece) + 1 for piece in pieces), initial=0)
    return [(start, start + len(piece)) for start, piece in zip(starts, pieces, strict=False)]


def convert(lines: list[str]) -> dict[str, list[dict]]:
    abstracts = defaultdict(list)
    for aspect in map(json.loads, lines):
        if aspect["Indexes"]:
            abstracts[aspect["PMID"]].append(aspect)
    notes, matches = [], []
    for admission, aspects in abstracts.items():
        sentences, summaries = aspects[0]["Document"], [aspect["Summary"] for aspect in aspects]
        summary_id, source_id = f"{admission}-summary", f"{admission}-abstract"
        for note_id, category, pieces in ((source_id, "Source", sentences), (summary_id, SUMMARY, summaries)):
            notes.append(
                {"note_id": note_id, "admission_id": admission, "category": category, "text": " ".join(pieces)}
            )
        for aspect, span in zip(aspects, spans(summaries), strict=True):
            for cited in aspect["Indexes"]:
                link = (admission, summary_id, *span, source_id, *spans(sentences)[cited])
                matches.append(dict(zip(MATCHES.names, link, strict=True)))
    return {"notes": notes, "matches": matches}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name, rows in convert(arguments.file.read_text(encoding="utf-8").splitlines()).items():
        (arguments.folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
