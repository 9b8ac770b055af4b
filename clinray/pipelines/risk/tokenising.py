"""Ray Data turns each shard of admissions into its stays' compact structure: tokens, with note offsets."""

from collections import Counter
from collections.abc import Collection, Sequence

import pyarrow as pa

from clinray.pipelines.runtime.job import Job
from clinray.pipelines.runtime.shards import gather
from clinray.pipelines.runtime.steps import Step, map_steps
from clinray.records.columns import counts_of
from clinray.risk.cohort.window import Window, mention_comfort_care
from clinray.risk.features.corpus import Corpus
from clinray.risk.tasks import Question


def tokenise(
    job: Job, question: Question, stays: pa.Table, keep: Collection[str]
) -> tuple[Sequence[Step], Counter[str]]:
    """A step for each shard, and the notes dropped.

    A step has its `stays`. It can also `keep` the rest of a corpus's tables ("tokens", perhaps with "text"), and the
    `visible` notes ("notes").
    """
    window = Window(question, stays.select(["stay_id", "admission_id", "start", "prediction_time", "reads_summaries"]))
    shards = gather(job, window.screen)

    def tokenise_shard(number: int, step: Step) -> None:
        dropped = Counter[str]()
        notes = window.assign(shards.read(number), dropped, timed=shards.timed)
        found = pa.table({"stay_id": notes["stay_id"].unique()})
        corpus = Corpus.from_notes(found, notes, keep_text="text" in keep)
        tables = {"stays": corpus.stays.append_column("digest", pa.array(corpus.digests()))}
        if "tokens" in keep:
            flagged = tables["stays"].append_column("comfort_care", mention_comfort_care(found, notes))
            tables = corpus.to_tables() | {"stays": flagged}
        facts = {"dropped": dropped, "categories": counts_of(notes["category"])}
        step.finish(tables | ({"visible": notes} if "notes" in keep else {}), facts)

    steps = map_steps(job, "tokenising", shards.count, tokenise_shard)
    return steps, sum((Counter(step.facts["dropped"]) for step in steps), shards.dropped)
