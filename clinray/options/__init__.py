"""Every job's options. Nothing here imports a heavy library, so that help and refusals come at once."""

from typing import NamedTuple

from clinray.options.audit import AuditOptions
from clinray.options.job import SynthesizeOptions
from clinray.options.provenance import ProvenanceOptions
from clinray.options.risk import CompareOptions, PredictOptions, PrepareOptions, TrainOptions
from clinray.options.tune import TuneOptions
from clinray.settings import Settings


class Command(NamedTuple):
    options: type[Settings]  # whose docstring is the job's help
    pipeline: str  # a module in clinray.pipelines, with a function `run`


JOBS = {
    "prepare": Command(PrepareOptions, "risk.prepare"),
    "train": Command(TrainOptions, "risk.train"),
    "predict": Command(PredictOptions, "risk.predict"),
    "compare": Command(CompareOptions, "risk.compare"),
    "provenance": Command(ProvenanceOptions, "provenance.trace"),
    "audit": Command(AuditOptions, "audit.job"),
    "tune": Command(TuneOptions, "tune.tune"),
    "synthesize": Command(SynthesizeOptions, "synthesize"),
}
