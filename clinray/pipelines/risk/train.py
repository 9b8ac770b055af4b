"""Train a model and the baseline, and score both on held-out patients."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

import pyarrow as pa

from clinray.options.risk import TrainOptions
from clinray.pipelines import EMBEDDED
from clinray.pipelines.risk.experiment import Experiment, begin_experiment
from clinray.pipelines.runtime.job import Job, Launch
from clinray.records.files.storage import Location
from clinray.risk.settings import MODELS
from clinray.studies.study import main_step

if TYPE_CHECKING:
    from clinray.pipelines.risk.data_parallel import HeadStart
    from clinray.pipelines.runtime.tracking import Tracker


def run(options: TrainOptions) -> None:
    started = None

    def start(job: Job) -> None:
        nonlocal started
        started = _head_start(job, options)

    with Launch("train", options) as launch:
        experiment = begin_experiment(launch, options, options.lineup(), start)
        _train(experiment, options, started)


def _head_start(job: Job, options: TrainOptions) -> "HeadStart | None":
    """Not where the waiting worker would hold a GPU, or a node, that other work needs first."""
    step, cluster = main_step(job.runner.work), job.runner.cluster
    alone = EMBEDDED and options.workers == 1 and MODELS[options.model].neural
    if not alone or step.done or cluster.gpus_for(options.device):
        return None
    from clinray.pipelines.risk.data_parallel import HeadStart

    return HeadStart(step, options.model, cluster.threads_for(1), job.workspace.scratch)


def _train(experiment: Experiment, options: TrainOptions, started: "HeadStart | None") -> None:
    from clinray.pipelines.risk.fits import Fitter
    from clinray.studies.fits import fits_of_train

    job, tracker, design = experiment.job, experiment.tracker, experiment.design
    study, has_folds = design.study, len(design.folds) > 1
    tested, main = fits_of_train(design, options, job.runner.work)
    fitter = Fitter(job.runner, design.corpus, experiment.gpus, options.seed)
    job.say(f"Training {' and '.join(options.lineup())}")
    if started and not has_folds:  # beside the baseline, which is soon done
        started.order(fitter.order(main, with_features=design.corpus.has_numbers))
    elif not main.step.done:
        fitter.features(main)  # starts now, beside the other fits
    fitter.run([fit for fit in tested if fit is not main] + ([] if main.neural else [main]))
    if main.neural:
        job.say(f"Training {main.name} on Ray Train" + (", on every patient" if has_folds else ""))
    if started and has_folds:
        started.order(fitter.order(main, with_features=True))
    from clinray.pipelines.risk.results import (  # while the main fit runs
        publish_scores,
        write_predictions,
        write_private_page,
    )
    from clinray.report.risk.read import WhatWasRead
    from clinray.risk.model import Model

    if started:
        MODELS[main.name].load()
        started.wait(_epoch_logger(tracker, job.say))
    elif main.neural:
        from clinray.pipelines.risk.data_parallel import run_on_ray_train

        run_on_ray_train(fitter, main, options.workers, job.workspace.scratch, _epoch_logger(tracker, job.say))

    main.saved_model.copy(Location.of(job.results / "model"))
    predictions, model = pa.concat_tables(fit.step.table("predictions") for fit in tested), Model.load(main.saved_model)
    if options.log_model:
        from clinray.pipelines.risk.logged_model import log_model

        log_model(tracker, model, job.results / "model", job.workspace.scratch)
    write_predictions(job.results, study, predictions, main.name)
    models, curves = {main.name: model}, {main.name: main.step.facts} if main.neural else {}
    read, facts = WhatWasRead.of(design.corpus, models), {"sides": design.sides()}
    scores = publish_scores(job, tracker, study, study.outcome, predictions, read, models, curves, facts)
    write_private_page(job.results / "private.html", design, model, predictions)
    job.finish([*design.opening_lines(), *scores], tracker)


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
