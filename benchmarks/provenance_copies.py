"""How well copy-forward is traced, on real prose with planted chains of copies.

    python benchmarks/provenance_copies.py [--data FOLDER]

Each of an admission's ten notes is a new MTSamples transcription with passages of the last three notes pasted in, so
text passes through several hands. A pasted passage has one word in 25 changed or dropped, and every note is rewrapped.
"""

import argparse
from random import Random

import numpy as np
import pyarrow as pa
from provenance_corpus import add_data_option, admission, sentences, transcriptions

from clinray.provenance.chart import whole_chart
from clinray.provenance.copy_forward import find_templates, trace_copies
from clinray.text.segment.sections import headings

ADMISSIONS, NOTES, EDITS = 100, 10, 0.04
Sentence = list[tuple[str, int]]  # each word with the note in which it was first written


def paste(passage: list[Sentence], note: int, random: Random) -> list[Sentence]:
    def edit(word: tuple[str, int]) -> list[tuple[str, int]]:
        if random.random() > EDITS:
            return [word]
        return [] if random.random() < 0.5 else [(f"edit{random.randrange(10**6)}", note)]

    return [[new for word in sentence[:-1] for new in edit(word)] + sentence[-1:] for sentence in passage]


def build(texts: list[str], random: Random) -> tuple[list[str], list[np.ndarray]]:
    """The notes, and the note in which each of their characters was first written; -1 for white space."""
    notes, written, origins = [], [], []
    for note, text in enumerate(texts):
        passages = [[[(word, note) for word in sentence.split()]] for sentence in sentences(text)]
        for earlier in notes[-3:]:
            start = random.randrange(len(earlier))
            passages.insert(
                random.randrange(len(passages)), paste(earlier[start : start + random.randint(1, 8)], note, random)
            )
        notes.append([sentence for passage in passages for sentence in passage])
        pieces, owners, column, width = [], [], 0, random.randint(50, 80)
        for word, origin in (word for sentence in notes[-1] for word in sentence):
            column = column + 1 + len(word) if column + 1 + len(word) <= width else len(word)
            pieces.append(("\n" if column == len(word) else " ") + word)
            owners += [-1] + [origin] * len(word)
        written.append("".join(pieces))
        origins.append(np.array(owners))
    return written, origins


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_data_option(parser)
    random = Random(0)
    texts = [text for text in transcriptions(parser.parse_args().data) if len(sentences(text)) >= 8]
    texts = random.sample(texts, ADMISSIONS * NOTES)
    built = [build(texts[at::ADMISSIONS], random) for at in range(ADMISSIONS)]
    tables = [
        admission("", notes).set_column(2, "patient_id", pa.repeat(str(n), NOTES + 1))
        for n, (notes, _) in enumerate(built)
    ]
    templates, counts = find_templates(tables, headings()), np.zeros(4)
    for table, (_, origins) in zip(tables, built, strict=True):
        found = [np.full(len(truth), -1) for truth in origins]
        for row in trace_copies(whole_chart(table, headings()), NOTES, templates)[0].to_pylist():
            if row["kind"] == "copied":
                found[int(row["note_id"])][row["start"] : row["end"]] = int(row["source_note_id"])
        for note, (ours, truth) in enumerate(zip(found, origins, strict=True)):
            copied, new = (truth >= 0) & (truth < note), truth == note
            counts += (copied & (ours == truth)).sum(), copied.sum(), (new & (ours >= 0)).sum(), new.sum()
    print(f"Copied characters traced to the right first note: {counts[0] / counts[1]:.1%} of {counts[1]:,.0f}")
    print(f"New characters called copied: {counts[2] / counts[3]:.1%} of {counts[3]:,.0f}")


if __name__ == "__main__":
    main()
