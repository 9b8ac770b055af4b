"""Train several models over several seeds, all on the same splits."""

from itertools import product

import pyarrow as pa

from clinray.options.risk import CompareOptions
from clinray.pipelines.risk.experiment import Experiment, begin_experiment
from clinray.pipelines.runtime.job import Launch

_SEEDS = {"default": 3, "paper": 10}


def run(options: CompareOptions) -> None:
    with Launch("compare", options) as launch:
        _compare(begin_experiment(launch, options, options.lineup()), options)


def _compare(experiment: Experiment, options: CompareOptions) -> None:
    from clinray.pipelines.risk.fits import Fit, Fitter, gpus_for_models
    from clinray.pipelines.risk.results import publish_scores, write_predictions
    from clinray.pipelines.runtime.steps import Step
    from clinray.report.risk.read import WhatWasRead
    from clinray.risk.model import Model

    job, tracker, study = experiment.job, experiment.tracker, experiment.study
    lineup, outcome = options.lineup(), study.outcome
    folds, corpus = experiment.folds, experiment.corpus
    seeds = range(options.seed, options.seed + (options.seeds or _SEEDS[study.question.protocol]))
    fits = []
    for name, seed, (fold, split) in product(lineup, seeds, enumerate(folds)):
        step, is_first = Step(job.runner.work / "fits" / f"{name}-{seed}-{fold}"), (seed, fold) == (options.seed, 0)
        fits.append(Fit(name, lineup[name], outcome, split, seed, fold, step, keeps_model=is_first))
    fitter = Fitter(
        job.runner, corpus, lineup, gpus_for_models(job.runner, lineup, options.device, options.workers), options.seed
    )
    job.say(f"Training {len(lineup)} models, {len(fits)} fits in all")
    if options.workers > 1:
        from clinray.pipelines.risk.data_parallel import run_on_ray_train

        for fit in fits:
            if fit.neural:
                run_on_ray_train(fitter, fit, options.workers, job.workspace.scratch, lambda point: None)
    fitter.run(fits)

    firsts = [fit for fit in fits if fit.keeps_model]  # The report draws on one model of each kind.
    models = {fit.name: Model.load(fit.saved_model) for fit in firsts}
    curves = {fit.name: fit.step.facts for fit in firsts if fit.neural}
    for name, curve in curves.items():
        tracker.curve([{name: point} for point in curve], [int(point["epoch"]) for point in curve])
    predictions = pa.concat_tables(fit.step.table("predictions") for fit in fits)
    write_predictions(job.results, study, predictions, fits[0].name)
    scores = publish_scores(job, tracker, study, predictions, WhatWasRead.of(corpus, models), models, curves)
    job.finish([*experiment.opening_lines(), *scores], tracker)
