"""From the steps' tables to the results' files. The driver holds a row for each summary, and a few steps' at a time."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from clinray.auditing.findings import REASONS
from clinray.auditing.summaries import ranked
from clinray.errors import InputError
from clinray.options.provenance import SummaryOptions
from clinray.pipelines.provenance.corpus import Corpus, Piece
from clinray.pipelines.runtime.job import Job
from clinray.report.provenance.pages import CHARTS, Pages, fitting, make_pages
from clinray.report.provenance.review import summary_keys, write_review
from clinray.report.shelf import write_shelf
from clinray.text.segment.sections import Headings

if TYPE_CHECKING:
    from clinray.steps.steps import Step

PAGES = "pages"  # the steps that make them
_ROWS = 50_000  # held at a time
_LISTED = 1000  # rows of a table in the report
_SHOWN = ("matches", "flags", "omissions", "medications", "copies", "event_notes")


class Results:
    """Each step has the tables `summaries`, `review` and `skipped`, and the fact `dropped`."""

    def __init__(
        self,
        job: Job,
        options: SummaryOptions,
        corpus: Corpus,
        drafts: pa.Table | None,
        steps: Mapping[Piece, "Step"],
    ) -> None:
        self.job, self.options, self.corpus, self.drafts = job, options, corpus, drafts
        self.pieces, self.steps = list(steps), list(steps.values())
        self.skipped = self.whole("skipped") if steps else pa.table({})
        found = [step.table("summaries") for step in self.steps]
        if not any(map(len, found)):
            self._refuse()
        numbers = np.repeat(np.arange(len(found)), list(map(len, found)))
        summaries = ranked(pa.concat_tables(found).append_column("step", pa.array(numbers)), drafts).combine_chunks()
        self.summaries, self._step_of = summaries.drop_columns("step"), summaries["step"].to_numpy()
        self.flag_counts: np.ndarray = np.sum([self.summaries[reason].to_numpy() for reason in REASONS], axis=0)

    def _refuse(self) -> None:
        if len(self.skipped):
            raise InputError(f"every admission failed, the first with: {self.skipped['reason'][0]}")
        if self.corpus.admissions is None:
            raise InputError("no note belongs to an admission; check the admission_id column")
        given = next((name for name in ("admissions", "summaries") if getattr(self.options, name)), "gold")
        raise InputError(f"no admission in --{given} has both notes and a summary in the data; check its ids")

    def whole(self, name: str) -> pa.Table:
        """Only for a table that is small."""
        return pa.concat_tables(step.table(name) for step in self.steps)

    def counted(self, fact: str) -> Counter[str]:
        return sum((Counter(step.facts[fact]) for step in self.steps), Counter())

    def left_out(self) -> dict[str, Any]:
        """For metrics.json: counts of all that was given, and is not in the results."""
        notes = self.corpus.shards.dropped + self.counted("dropped")
        other = self.job.source.left_out() + self.corpus.left_out
        counts: dict[str, Any] = {"skipped_admissions": len(self.skipped)}
        counts["left_out"] = {"notes": dict(notes.most_common()), "other": dict(other)}
        if self.options.admissions and self.corpus.admissions is not None:
            found = pc.count_distinct(self.summaries["admission_id"]).as_py()
            counts["admissions_not_found"] = len(self.corpus.admissions) - found - len(self.skipped)
        if self.drafts is not None:
            failed = self.drafts.filter(pc.is_in(self.drafts["admission_id"], self.skipped["admission_id"].unique()))
            counts["drafts_without_a_chart"] = len(self.drafts) - len(self.summaries) - len(failed)
        return counts

    def write(self, names: Sequence[str], metrics: Mapping[str, Any]) -> None:
        """These tables, summaries.parquet, flags.csv and metrics.json."""
        folder = self.job.results
        for name in names:
            schema, pending = self.steps[0].table(name).schema, list[pa.Table]()
            with pq.ParquetWriter(folder / f"{name}.parquet", schema, write_statistics=False) as writer:
                for step in self.steps:
                    pending += [table] if len(table := step.table(name)) else []
                    if pending and (step is self.steps[-1] or sum(map(len, pending)) >= _ROWS):
                        writer.write_table(pa.concat_tables(pending))
                        pending = []
        pq.write_table(self.summaries, folder / "summaries.parquet")
        write_review(self._review_by_rank(), folder / "flags.csv")
        (folder / "metrics.json").write_text(json.dumps(metrics, indent=2, allow_nan=False) + "\n")

    def leading(self, name: str, counts: np.ndarray) -> list[dict[str, Any]]:
        """The first rows of a table, in order of `rank`. `counts` says how many rows each summary has."""
        last = int(np.searchsorted(np.cumsum(counts), _LISTED)) + 1
        steps = np.unique(self._step_of[:last][counts[:last] > 0])
        tables = [self._with_rank(number, name).filter(pc.field("rank") <= last) for number in steps]
        return pa.concat_tables(tables).sort_by("rank")[:_LISTED].to_pylist() if tables else []

    def _with_rank(self, number: int, name: str) -> pa.Table:
        table, own = self.steps[number].table(name), self.summaries.take(np.flatnonzero(self._step_of == number))
        return table.append_column("rank", own["rank"].take(pc.index_in(summary_keys(table), summary_keys(own))))

    def _review_by_rank(self) -> Iterator[pa.Table]:
        """Sorted outside memory: each row is dealt to the file for its stretch of ranks, and each file is sorted."""
        stretch_of = (np.cumsum(self.flag_counts) - self.flag_counts) // _ROWS
        files = {int(n): self.job.workspace.scratch / f"review-{n}.arrow" for n in np.unique(stretch_of)}
        schema = pa.schema({"rank": pa.int64(), "line": pa.string()})
        with ExitStack() as stack:
            writers = {n: stack.enter_context(pa.ipc.new_stream(str(file), schema)) for n, file in files.items()}
            for number in np.unique(self._step_of[self.flag_counts > 0]):
                rows = self._with_rank(number, "review").select(schema.names)
                stretches = stretch_of[rows["rank"].to_numpy() - 1]
                for stretch in np.unique(stretches).tolist():
                    writers[stretch].write_table(rows.filter(stretches == stretch))
        for file in files.values():
            yield pa.ipc.open_stream(file.read_bytes()).read_all().sort_by("rank")
            file.unlink()

    def pages(self, headings: Headings) -> Pages:
        """The reader's pages, made by the workers. Those that the report has no room for are written beside it."""
        corpus = self.corpus
        work = [
            (self.pieces[number], self.steps[number], self.summaries.filter(self._step_of == number))
            for number in np.unique(self._step_of)
        ]

        def make(number: int, step: "Step") -> None:
            piece, done, summaries = work[number]
            tables = {name: table for name, table in done.tables().items() if name in _SHOWN}
            pages, entries = make_pages(corpus.read(piece).notes, tables, summaries, headings)
            sizes = dict(zip(pages["id"].to_pylist(), pc.binary_length(pages["json"]).to_pylist(), strict=True))
            step.finish({"pages": pages}, {"sizes": sizes, "entries": entries})

        steps, inline = self.job.runner.map(PAGES, len(work), make), list[dict[str, Any]]()
        facts = [step.facts for step in steps]
        sizes = {admission: size for own in facts for admission, size in own["sizes"].items()}
        fits = pc.field("id").isin(sorted(fitting(self.summaries, sizes)))

        def others() -> Iterator[pa.Table]:
            for pages in (step.table("pages") for step in steps):
                inline.extend(map(json.loads, pages.filter(fits)["json"].to_pylist()))
                yield pages.filter(~fits)

        files = write_shelf(self.job.results / CHARTS, others())
        return Pages.of(inline, files, [entry for own in facts for entry in own["entries"]])
