"""The paper's Tables 1 to 4, from gold or predicted links. Each admission gives sums, which add up across shards."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from clinray.provenance.chart import Chart
from clinray.text.segment.sections import DEFAULT
from clinray.text.segment.sentences import Prose

Tally = Counter[tuple[str, str, str]]  # by table, group and measure
Similarity = Callable[[Sequence[tuple[str, str]]], list[dict[str, float]]]

GROUPINGS = ("category", "summary_section", "source_section")
SIMILARITIES = ("levenshtein", "bertscore", "rougeL", "bleu")
NO_SOURCE = "No source"


@dataclass(frozen=True)
class Note:
    category: str
    prose: Prose
    index: int

    @property
    def text(self) -> str:
        return self.prose.texts[self.index]

    @cached_property
    def tokens(self) -> range:
        return range(*self.prose.tokens.offsets[self.index : self.index + 2])

    def between(self, start: int, end: int) -> slice:
        """The tokens that these characters touch, counted from the note's first."""
        tokens, own = self.prose.tokens, slice(self.tokens.start, self.tokens.stop)
        return slice(int(tokens.ends[own].searchsorted(start, "right")), int(tokens.starts[own].searchsorted(end)))

    def section(self, token: int) -> str:
        if not self.tokens:
            return DEFAULT
        return self.prose.sections[self.prose.sentence_of[self.tokens[min(token, len(self.tokens) - 1)]]]


def notes_of(charts: Iterable[Chart]) -> dict[str, Note]:
    return {
        note_id: Note(chart.categories[index], chart.prose, index)
        for chart in charts
        for index, note_id in enumerate(chart.note_ids)
    }


def tally_links(
    notes: Mapping[str, Note], summaries: Iterable[str], links: list[dict], similarity: Similarity | None
) -> Tally:
    """Sums over one admission's links. One that names its own sections, as the authors' do, is counted under them."""
    tally, pairs, grouped = Tally(), [], []
    matched = {summary: defaultdict[tuple[str, str], list[slice]](list) for summary in summaries}
    for link in links:
        summary, source = notes[link["summary_note_id"]], notes[link["source_note_id"]]
        ours, theirs = (
            note.between(link[f"{side}_start"], link[f"{side}_end"]) for side, note in _sides(summary, source)
        )
        found = (source.category, summary.section(ours.start), source.section(theirs.start))
        groups = [(table, link.get(table, group)) for table, group in zip(GROUPINGS, found, strict=True)]
        for table, group in groups:
            tally[table, group, "count"] += 1
            tally[table, group, "source_matched"] += max(theirs.stop - theirs.start, 0)
            tally[table, group, "source_words"] += len(source.tokens)
            matched[link["summary_note_id"]][table, group].append(ours)
        if similarity:
            pairs.append(
                tuple(note.text[link[f"{side}_start"] : link[f"{side}_end"]] for side, note in _sides(summary, source))
            )
            grouped.append(groups)
    for groups, scores in zip(grouped, similarity(pairs) if similarity else [], strict=True):  # type: ignore[arg-type]
        for table, group in groups:
            tally.update({(table, group, name): value for name, value in (scores | {"compared": 1}).items()})
    for summary_id, spans in matched.items():
        _tally_summary(tally, notes[summary_id], spans)
    for side, ids in (("summary", matched), ("source", {link["source_note_id"] for link in links})):
        tally["corpus", side, "notes"] += len(ids)
        tally["corpus", side, "words"] += sum(len(notes[note].tokens) for note in ids)
        tally["corpus", side, "characters"] += sum(len(notes[note].text) for note in ids)
    tally.update({("corpus", "all", "admissions"): 1, ("corpus", "all", "matches"): len(links)})
    return tally


def _sides(summary: Note, source: Note) -> tuple[tuple[str, Note], ...]:
    return ("summary", summary), ("source", source)


def _tally_summary(tally: Tally, summary: Note, spans: Mapping[tuple[str, str], list[slice]]) -> None:
    """The portions of one summary, and the flow of its words, each shared among the categories that it came from."""
    words, categories = len(summary.tokens), {NO_SOURCE: np.zeros(len(summary.tokens))}
    for (table, group), slices in spans.items():
        inside = np.zeros(words)
        for tokens in slices:
            inside[tokens] = 1
        tally.update({(table, group, "summary_matched"): int(inside.sum()), (table, group, "summary_words"): words})
        if table == "category":
            categories[group] = inside
    sources = sum(categories.values())
    categories[NO_SOURCE] += sources == 0
    sentences = summary.prose.sentences_in(summary.index)
    starts = summary.prose.bounds[sentences.start : sentences.stop] - summary.tokens.start
    for category, inside in categories.items():
        shares = np.add.reduceat(inside / np.maximum(sources, 1), starts).tolist() if words else []
        for section, share in zip(summary.prose.sections[sentences.start : sentences.stop], shares, strict=True):
            if share:
                tally["flow", category, section] += share


def paper_tables(sums: Mapping[str, Mapping[str, Mapping[str, float]]]) -> dict[str, Any]:
    """The tables, from tallies nested by table, group and measure. Portions and similarities run from 0 to 100."""
    corpus = {group: {name: int(value) for name, value in row.items()} for group, row in sums["corpus"].items()}
    tables: dict[str, Any] = {"corpus": corpus.pop("all") | corpus, "flow": sums.get("flow", {})}
    for table in GROUPINGS:
        rows = sorted(sums.get(table, {}).items(), key=lambda item: (-item[1]["count"], item[0]))
        tables[f"by_{table}"] = {
            group: {
                **{
                    f"{side}_portion": 100 * row[f"{side}_matched"] / max(row[f"{side}_words"], 1)
                    for side in ("summary", "source")
                },
                **{name: row[name] / row["compared"] if name in row else None for name in SIMILARITIES},
                "count": int(row["count"]),
                "compared": int(row.get("compared", 0)),
            }
            for group, row in rows
        }
    return tables
