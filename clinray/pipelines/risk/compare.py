"""Train several models over several seeds, all on the same splits."""

from itertools import product

import pyarrow as pa

from clinray.options.risk import CompareOptions
from clinray.pipelines.risk.experiment import publish_scores, tested_splits, write_predictions
from clinray.pipelines.risk.study import Study
from clinray.pipelines.runtime.job import Job
from clinray.risk.settings import MODELS

_SEEDS = {"default": 3, "paper": 10}


def run(options: CompareOptions) -> None:
    with Job("compare", options) as job:
        study = Study.plan(job, {MODELS[name].reads for name in options.lineup()})
        study.check_classes()
        job.begin()
        study.read_notes()
        _compare(job, study, options)


def _compare(job: Job, study: Study, options: CompareOptions) -> None:
    from clinray.pipelines.risk.fits import Fit, Fitter
    from clinray.pipelines.runtime.steps import Step
    from clinray.risk.model import Model

    lineup, classes = options.lineup(), study.classes
    folds, corpus = tested_splits(study, options), study.corpus()
    seeds = range(options.seed, options.seed + (options.seeds or _SEEDS[study.question.protocol]))
    fits = []
    for name, seed, (fold, split) in product(lineup, seeds, enumerate(folds)):
        step, is_first = Step(job.work / "fits" / f"{name}-{seed}-{fold}"), (seed, fold) == (options.seed, 0)
        fits.append(Fit(name, lineup[name], classes, split, seed, fold, step, keeps_model=is_first))
    fitter = Fitter(job, corpus, lineup, job.cluster.gpus_for(options.device, options.workers))
    job.say(f"Training {len(lineup)} models, {len(fits)} fits in all")
    if options.workers > 1:
        from clinray.pipelines.risk.data_parallel import run_on_ray_train

        for fit in fits:
            if fit.neural:
                run_on_ray_train(fitter, fit, options.workers, lambda point: None)
    fitter.run(fits)

    firsts = [fit for fit in fits if fit.keeps_model]  # The report draws on one model of each kind.
    models = {fit.name: Model.load(fit.saved_model) for fit in firsts}
    curves = {fit.name: fit.step.facts for fit in firsts if fit.neural}
    for name, curve in curves.items():
        job.tracker.curve([{name: point} for point in curve], [int(point["epoch"]) for point in curve])
    predictions = pa.concat_tables(fit.step.table("predictions") for fit in fits)
    write_predictions(study, predictions, fits[0].name)
    scores = publish_scores(study, predictions, classes, corpus, models, curves)
    job.finish([study.headline(), study.split if options.folds else study.split_line(), "", *scores])
