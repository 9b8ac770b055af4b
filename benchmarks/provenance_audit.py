"""How many planted changes the audit flags, and how many faithful sentences.

    python benchmarks/provenance_audit.py [--data FOLDER] [--tracsum FOLDER] [--unseen]

A chart is five MTSamples transcriptions, a day apart. A draft is some of their sentences, rewrapped, with one changed.
A change counts as found only if its sentence is flagged for the right reason. `--unseen` takes the other half of the
transcriptions and the changes on which the rules were not developed. `--tracsum` is provenance_tracsum.py's folder.
"""

import argparse
import textwrap
from collections.abc import Iterator
from pathlib import Path
from random import Random

import pyarrow as pa
from provenance_changes import REFORMATS, SEEN, UNSEEN, Change
from provenance_corpus import add_data_option, admission, read_set, sentences, transcriptions

from clinray.auditing.admission import trace_admission
from clinray.provenance.chart import read_charts
from clinray.provenance.settings import CascadeSettings
from clinray.text.segment.sections import headings

NOTES, FAITHFUL = 5, 6


def flags_of(notes: pa.Table) -> list[dict]:
    return trace_admission(notes, "cascade", CascadeSettings()).flags.to_pylist()


def plant(change: Change | None, texts: list[str], random: Random) -> tuple[str, list[str], list[dict]] | None:
    """The changed sentence, the chart, and the flags on that sentence. With no change, it is from another patient."""
    origin, *others = random.sample(texts, NOTES + 1)
    choices = sentences(origin)
    random.shuffle(choices)
    if change is None:
        said, notes = next((sentence for sentence in choices if len(sentence.split()) >= 8), None), others
        if said is None or any(said in note for note in notes):
            return None
    else:
        found = next(((sentence, new) for sentence in choices if (new := change(sentence, random))), None)
        if found is None:
            return None
        said, charted, later = found[1]
        notes = others[1:]
        notes.insert(random.randrange(NOTES), origin.replace(found[0], charted))
        notes += [later] if later else []
    faithful = [sentence for note in notes[:NOTES] for sentence in sentences(note)]
    before = textwrap.fill(" ".join(random.sample(faithful, min(FAITHFUL, len(faithful)))), 72) + "\n\n"
    flags = flags_of(admission(before + textwrap.fill(said, 72), notes))
    return said, notes, [flag for flag in flags if flag["summary_end"] > len(before)]


def trials(change: Change | None, texts: list[str], count: int) -> Iterator[tuple[str, list[str], list[dict]]]:
    random, made = Random(0), 0
    for _ in range(1000 * count):
        if made < count and (trial := plant(change, texts, random)):
            made += 1
            yield trial


def share(hits: list[bool]) -> str:
    return f"{sum(hits) / len(hits):6.1%} of {len(hits)}"


def paraphrases_flagged(folder: Path) -> list[bool]:
    hits = []
    for notes in read_set(folder)[0]:
        (chart,) = read_charts(notes, headings())
        flagged = {flag["summary_start"] for flag in flags_of(notes)}
        hits += [start in flagged for start in chart.prose.starts[chart.first_statement :].tolist()]
    return hits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_data_option(parser)
    parser.add_argument("--tracsum", type=Path)
    parser.add_argument("--unseen", action="store_true")
    parser.add_argument("--trials", type=int, default=300, help="for each reason")
    arguments = parser.parse_args()
    texts = transcriptions(arguments.data)[arguments.unseen :: 2]
    print("Planted changes flagged")
    for reason, changes in {"unsupported": [None], **(UNSEEN if arguments.unseen else SEEN)}.items():
        tried = [trial for change in changes for trial in trials(change, texts, arguments.trials // len(changes))]
        print(f"  {reason:<12}", share([any(flag["reason"] == reason for flag in flags) for *_, flags in tried]))
    print("False alarms")
    for name, changes in (("copied", [lambda sentence, _: (sentence, sentence, "")]), ("reformatted", REFORMATS)):
        tried = [trial for change in changes for trial in trials(change, texts, 4 * arguments.trials // len(changes))]
        print(f"  {name:<12}", share([bool(flags) for *_, flags in tried]))
    if arguments.tracsum:
        print(f"  {'TracSum':<12}", share(paraphrases_flagged(arguments.tracsum)))


if __name__ == "__main__":
    main()
