"""The cohort and exactly the notes that a model may see, as plain tables that are themselves valid `--data`."""

import json

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from clinray.options.risk import PrepareOptions
from clinray.pipelines.runtime.job import Launch
from clinray.records.columns import look_up, with_column
from clinray.records.schema import NOTES, REPLACES
from clinray.records.sources.source import COHORT_FILE, COHORT_FORMAT
from clinray.studies.planning import plan_study


def run(options: PrepareOptions) -> None:
    with Launch("prepare", options) as launch:
        study = plan_study(launch.source, options)
        job = launch.begin()
        from clinray.studies.tokenising import keep_notes, tokenise

        tokenised = tokenise(job.runner, job.source, study, (), None, keep_notes).with_split(options.seed)
        study = tokenised.study
        pq.write_table(study.stays.drop_columns(["digest", "notes", "words"]), job.results / "stays.parquet")
        # Stays of one admission may read different versions of a note.
        schema = NOTES.append(pa.field(REPLACES, pa.string())) if tokenised.shards.revised else NOTES
        with pq.ParquetWriter(
            job.results / "notes.parquet", schema, use_dictionary=["category"], write_statistics=False
        ) as writer:
            for notes in tokenised.rows("visible", study.stays["stay_id"]):
                if len(ids := notes["note_id"].unique()) < len(notes):  # Stays of one admission share notes.
                    notes = notes.take(pc.index_in(ids, notes["note_id"]))
                patients = look_up(notes["stay_id"], study.stays, "stay_id")["patient_id"]
                writer.write_table(with_column(notes, "patient_id", patients).select(schema.names))
        if events := tokenised.events_of(study.stays["stay_id"]):
            pq.write_table(events.as_table(study.stays), job.results / "events.parquet")
        description = {"job": launch.name, **study.description(), "mappings": study.mappings}
        description |= {"names_patients": study.names_patients, "hindsight": study.hindsight}
        cohort = {"format": COHORT_FORMAT, **description.pop("cohort"), **description, "splits": study.split_sizes()}
        (job.results / COHORT_FILE).write_text(json.dumps(cohort, indent=2) + "\n")
        steps = [
            f"{step['left']:>9,}  {step['rule']}" + (f": {step['dropped']:,} dropped" if step["dropped"] else "")
            for step in study.flow.steps
        ]
        job.finish([*steps, *study.left_out_lines(), "", study.headline(), study.split_line()])
