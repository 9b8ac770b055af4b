"""Train a model and the baseline, and score both on held-out patients."""

import time
from collections.abc import Callable
from dataclasses import asdict
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from clinray.options.risk import TrainOptions
from clinray.pipelines import EMBEDDED
from clinray.pipelines.risk.experiment import Experiment, begin_experiment
from clinray.pipelines.runtime.job import Job, Launch
from clinray.records.categories import OTHERS
from clinray.records.files.storage import Location
from clinray.risk.cohort import splits
from clinray.risk.seen import remember
from clinray.risk.settings import MODELS

if TYPE_CHECKING:
    from clinray.pipelines.risk.data_parallel import HeadStart
    from clinray.pipelines.runtime.steps import Step
    from clinray.pipelines.runtime.tracking import Tracker

_FINAL = -1  # the fold of the model that is kept after cross-validation


def run(options: TrainOptions) -> None:
    started = None

    def start(job: Job) -> None:
        nonlocal started
        started = _head_start(job, options)

    with Launch("train", options) as launch:
        experiment = begin_experiment(launch, options, [options.model], start)
        _train(experiment, options, started)


def _step(job: Job, name: str, fold: int) -> "Step":
    from clinray.pipelines.runtime.steps import Step

    return Step(job.runner.work / "fits" / f"{name}-{fold}")


def _head_start(job: Job, options: TrainOptions) -> "HeadStart | None":
    """Not where the waiting worker would hold a GPU, or a node, that other work needs first."""
    step, cluster = _step(job, options.model, _FINAL if options.folds else 0), job.runner.cluster
    alone = EMBEDDED and options.workers == 1 and MODELS[options.model].neural
    if not alone or step.done or cluster.gpus_for(options.device):
        return None
    from clinray.pipelines.risk.data_parallel import HeadStart

    return HeadStart(step, options.model, cluster.threads_for(1), job.workspace.scratch)


def _train(experiment: Experiment, options: TrainOptions, started: "HeadStart | None") -> None:
    from clinray.pipelines.risk.fits import Fit, Fitter, gpus_for_models

    job, tracker, study = experiment.job, experiment.tracker, experiment.study
    lineup, outcome, stays = options.lineup(), study.outcome, study.stays
    folds, corpus = experiment.folds, experiment.corpus

    def plan(name: str, fold: int, split: np.ndarray) -> Fit:
        step = _step(job, name, fold)
        is_kept = name == options.model and (fold == _FINAL or not options.folds)
        about = {**asdict(study.question), "own_times": study.own_times, "synthetic": job.source.synthetic}
        about |= {
            "mappings": study.mappings,
            "common_categories": [name for name in study.categories if name != OTHERS],
        }
        about |= remember(stays.filter(split != splits.TEST), study.names_patients) if is_kept else {}
        return Fit(name, lineup[name], outcome, split, options.seed, fold, step, is_kept, about if is_kept else {})

    tested = [plan(name, fold, split) for name in lineup for fold, split in enumerate(folds)]
    everyone = splits.with_validation(stays, np.zeros(len(stays), bool), options.seed)
    main = plan(options.model, _FINAL, everyone) if options.folds else tested[0]
    fitter = Fitter(
        job.runner, corpus, lineup, gpus_for_models(job.runner, lineup, options.device, options.workers), options.seed
    )
    job.say(f"Training {' and '.join(lineup)}")
    if started and not options.folds:  # beside the baseline, which is soon done
        started.order(fitter.order(main, with_features=False))
    elif not main.step.done:
        fitter.features(main)  # starts now, beside the other fits
    fitter.run([fit for fit in tested if fit is not main] + ([] if main.neural else [main]))
    if main.neural:
        job.say(f"Training {main.name} on Ray Train" + (", on every patient" if options.folds else ""))
    if started and options.folds:
        started.order(fitter.order(main, with_features=True))
    from clinray.pipelines.risk.results import publish_scores, write_predictions  # while the main fit runs
    from clinray.report.risk.read import WhatWasRead
    from clinray.risk.model import Model

    if started:
        MODELS[main.name].load()
        started.wait(_epoch_logger(tracker, job.say))
    elif main.neural:
        from clinray.pipelines.risk.data_parallel import run_on_ray_train

        run_on_ray_train(fitter, main, options.workers, job.workspace.scratch, _epoch_logger(tracker, job.say))

    main.saved_model.copy(Location.of(job.results / "model"))
    if options.log_model:
        tracker.artifact(job.results / "model")
    predictions = pa.concat_tables(fit.step.table("predictions") for fit in tested)
    write_predictions(job.results, study, predictions, main.name)
    models, curves = {main.name: Model.load(main.saved_model)}, {main.name: main.step.facts} if main.neural else {}
    scores = publish_scores(job, tracker, study, predictions, WhatWasRead.of(corpus, models), models, curves)
    job.finish([*experiment.opening_lines(), *scores], tracker)


def _epoch_logger(tracker: "Tracker", say: Callable[[str], None]) -> Callable[[dict[str, float]], None]:
    logged, said = tracker.last_step("train_loss"), float("-inf")

    def log(point: dict[str, float]) -> None:
        nonlocal said
        if (epoch := int(point["epoch"])) <= logged:  # before the job was resumed
            return
        tracker.metrics({name: value for name, value in point.items() if name != "epoch"}, epoch)
        if time.monotonic() - said > 5:
            said = time.monotonic()
            say(f"Epoch {epoch}: " + ", ".join(f"{name} {point[name]:.3f}" for name in point if name != "epoch"))

    return log
