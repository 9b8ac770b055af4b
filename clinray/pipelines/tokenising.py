"""Ray Data turns each shard of admissions into its stays' compact structure: tokens, with note offsets."""

from collections import Counter
from collections.abc import Sequence

import pyarrow as pa

from clinray.pipelines.job import Job
from clinray.pipelines.shards import gather
from clinray.pipelines.steps import Step, map_steps
from clinray.risk.corpus import Corpus
from clinray.risk.tasks import Question
from clinray.risk.window import Window, mention_comfort_care
from clinray.text.tokens import tokenize


def tokenise(
    job: Job, question: Question, stays: pa.Table, keep_text: bool, keep_notes: bool
) -> tuple[Sequence[Step], Counter[str]]:
    """A step for each shard, with a corpus's tables and perhaps the `visible` notes; and the notes dropped."""
    window = Window(question, stays.select(["stay_id", "admission_id", "start", "prediction_time", "reads_summaries"]))
    job.cluster.warm_up(_tokenise_a_word)
    shards = gather(job, window.screen)

    def tokenise_shard(number: int, step: Step) -> None:
        dropped = Counter[str]()
        notes = window.assign(shards.read(number), dropped, timed=shards.timed)
        found = pa.table({"stay_id": notes["stay_id"].unique()})
        corpus = Corpus.from_notes(
            found.append_column("comfort_care", mention_comfort_care(found, notes)), notes, keep_text
        )
        tables = corpus.to_tables() | {"stays": corpus.stays.append_column("digest", pa.array(corpus.digests()))}
        step.finish(tables | ({"visible": notes} if keep_notes else {}), dropped)

    steps = map_steps(job, "tokenising", shards.count, tokenise_shard)
    return steps, sum((Counter(step.facts) for step in steps), shards.dropped)


def _tokenise_a_word() -> None:
    """Importing this module to run it also brings in Ray Data."""
    tokenize(["word"])
