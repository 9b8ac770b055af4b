"""What `train`, `compare` and `tune` share: a corpus, and the splits on which models are tested."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from clinray.errors import InputError
from clinray.options.risk import FittingOptions, ScoringOptions
from clinray.pipelines.risk.planning import plan_study
from clinray.pipelines.risk.study import Study
from clinray.pipelines.runtime.job import Job, Launch
from clinray.records.hashes import hashes_of, unpack
from clinray.records.spellings import unpadded
from clinray.risk.cohort import splits
from clinray.risk.settings import MODELS

if TYPE_CHECKING:
    from clinray.pipelines.runtime.tracking import Tracker
    from clinray.risk.features.corpus import Corpus


@dataclass(frozen=True)
class Experiment:
    job: Job
    tracker: "Tracker"
    study: Study
    corpus: "Corpus"
    folds: list[np.ndarray]  # each stay's side in each fold; or in the one fold, which is the cohort's own split

    def opening_lines(self) -> list[str]:
        split = self.study.split if len(self.folds) > 1 else self.study.split_line()
        return [*self.study.left_out_lines(), self.study.headline(), split, ""]


def begin_experiment(
    launch: Launch, options: FittingOptions, models: Collection[str], on_begun: Callable[[Job], None] = lambda job: None
) -> Experiment:
    """`on_begun` is called as soon as Ray is up."""
    reads = {MODELS[name].reads for name in models}
    study = plan_study(launch.source, options, reads)
    study.outcome.check(study.stays)
    from clinray.text.clinical.lexicon import load_lexicon

    lexicon = load_lexicon(options.lexicon) if any(MODELS[name].reads_context for name in models) else None
    on_begun(job := launch.begin())
    tracker = launch.track(job)
    from clinray.pipelines.risk.tokenising import keep_tokens, tokenise
    from clinray.risk.cohort.giveaways import refuse_giveaways

    tokenised = tokenise(job.runner, job.source, study, reads, lexicon, keep_tokens).with_split(options.seed)
    study, stays = tokenised.study, tokenised.study.stays
    study.outcome.check(stays)
    if count := options.folds if isinstance(options, ScoringOptions) else None:
        study = replace(study, split=f"{count} folds by patient, stratified by outcome")
    folds = splits.folds_of(stays, count, options.seed) if count else [stays["split"].to_numpy()]
    job.say(study.split if count else study.split_line())
    for split in folds:
        splits.check_sides(stays, split)
    tested = stays["patient_id"].filter(np.any([split == splits.TEST for split in folds], axis=0)).unique()
    if (
        seen := np.isin([hashes_of(ids.to_pylist()) for ids in (tested, unpadded(tested))], unpack(options.tuned_on))
        .any(0)
        .sum()
    ):
        raise InputError(
            f"{seen:,} test patients helped to choose these settings, so the score would be too high; "
            "keep the seed and split of best.yaml, without --folds"
        )
    corpus = tokenised.corpus()
    if not (study.question.documents and len(corpus.notes) == len(corpus)):
        train = corpus.take(np.any([split != splits.TEST for split in folds], axis=0))
        refuse_giveaways(train, *study.outcome.groups(train.stays), options.allow)
    return Experiment(job, tracker, study, corpus, folds)
