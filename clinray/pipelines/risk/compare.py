"""Train several models over several seeds, all on the same splits."""

import inspect
from itertools import product

import pyarrow as pa

from clinray.options.risk import CompareOptions
from clinray.pipelines.risk.experiment import Experiment, begin_experiment
from clinray.pipelines.runtime.job import Launch
from clinray.records.files.storage import Location
from clinray.risk.settings import MODELS
from clinray.steps.steps import Step

_SEEDS = {"default": 3, "paper": 10}


def run(options: CompareOptions) -> None:
    code = [_module_of(name) for name in options.lineup() if name not in MODELS]  # An edited model is another run.
    with Launch("compare", options) as launch:
        _compare(begin_experiment(launch, options, options.lineup(), also_reads=code), options)


def _module_of(model: str) -> Location:
    from clinray.risk.models.baselines.own import estimator_named

    return Location.of(inspect.getfile(estimator_named(model)))


def _compare(experiment: Experiment, options: CompareOptions) -> None:
    from clinray.pipelines.risk.fits import Fitter
    from clinray.pipelines.risk.results import publish_scores, write_predictions
    from clinray.report.risk.read import WhatWasRead
    from clinray.risk.model import Model
    from clinray.studies.fits import Fit, forms_of

    job, tracker, design = experiment.job, experiment.tracker, experiment.design
    lineup, study, corpus = options.lineup(), design.study, design.corpus
    seeds = range(options.seed, options.seed + (options.seeds or _SEEDS[study.question.protocol]))
    fits = []
    for (number, (label, (name, settings))), seed, (fold, split) in product(
        enumerate(forms_of(lineup, corpus).items()), seeds, enumerate(design.folds)
    ):
        step, is_first = Step(job.runner.work / "fits" / f"{number}-{seed}-{fold}"), (seed, fold) == (options.seed, 0)
        fits.append(
            Fit(
                name,
                settings,
                study.outcome,
                split,
                seed,
                fold,
                step,
                is_first and label in MODELS,
                {"task": study.question.task},
                label,
            )
        )
    fitter = Fitter(job.runner, corpus, experiment.gpus, options.seed)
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
    facts = {"sides": design.sides()}
    scores = publish_scores(
        job, tracker, study, study.outcome, predictions, WhatWasRead.of(corpus, models), models, curves, facts
    )
    job.finish([*design.opening_lines(), *scores], tracker)
