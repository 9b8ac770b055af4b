"""How `train`, `compare` and `tune` begin."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from clinray.options.risk import FittingOptions
from clinray.pipelines.runtime.job import Job, Launch
from clinray.records.files.storage import Location
from clinray.risk.settings import MODELS
from clinray.settings import Settings
from clinray.studies.planning import plan_study

if TYPE_CHECKING:
    from clinray.pipelines.runtime.tracking import Tracker
    from clinray.studies.design import Design


@dataclass(frozen=True)
class Experiment:
    job: Job
    tracker: "Tracker"
    design: "Design"
    gpus: int  # for each neural fit


def begin_experiment(
    launch: Launch,
    options: FittingOptions,
    lineup: Mapping[str, Settings],
    on_begun: Callable[[Job], None] = lambda job: None,
    also_reads: Iterable[Location] = (),
) -> Experiment:
    """`on_begun` is called as soon as Ray is up."""
    study = plan_study(launch.source, options, {MODELS[name].reads for name in lineup})
    study.outcome.check(study.stays)
    from clinray.text.clinical.lexicon import load_lexicon

    lexicon = load_lexicon(options.lexicon) if any(MODELS[name].reads_context for name in lineup) else None
    on_begun(job := launch.begin(also_reads=also_reads))
    tracker = launch.track(job)
    from clinray.studies.design import designed

    def gpus() -> int:
        """As `Cluster.gpus_for`, which would have a GPU added even for models that use none."""
        is_neural = any(MODELS[name].neural for name in lineup)
        return job.runner.cluster.gpus_for(options.device if is_neural else "cpu", getattr(options, "workers", 1))

    encodes = any(getattr(settings, "encoder", None) for settings in lineup.values())
    design = designed(job.runner, job.source, study, options, lineup, lexicon, gpus() if encodes else 0)
    return Experiment(job, tracker, design, gpus())
