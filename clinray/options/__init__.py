"""Every job's options. Nothing here imports a heavy library, so that help and refusals come at once."""

from clinray.options.job import SynthesizeOptions
from clinray.options.provenance import ProvenanceOptions
from clinray.options.risk import CompareOptions, PredictOptions, PrepareOptions, TrainOptions
from clinray.options.tune import TuneOptions
from clinray.settings import Settings

# A job's pipeline is the module of its name in clinray.pipelines, and its help is its options' docstring.
JOBS: dict[str, type[Settings]] = {
    "prepare": PrepareOptions,
    "train": TrainOptions,
    "predict": PredictOptions,
    "compare": CompareOptions,
    "provenance": ProvenanceOptions,
    "tune": TuneOptions,
    "synthesize": SynthesizeOptions,
}
