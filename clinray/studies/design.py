"""What `train`, `compare` and `tune` share: a corpus that has passed the guards, and its splits."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from clinray.errors import InputError
from clinray.options.risk import FittingOptions, ScoringOptions
from clinray.records.hashes import hashes_of, unpack
from clinray.records.sources.source import Source
from clinray.records.spellings import unpadded
from clinray.risk.cohort import splits
from clinray.risk.cohort.giveaways import refuse_giveaways, refuse_telling_numbers
from clinray.risk.features.context import ReadNotes
from clinray.risk.features.corpus import Corpus
from clinray.risk.outcomes.labels import Labels
from clinray.risk.settings import MODELS
from clinray.settings import Settings
from clinray.steps.steps import Steps, Tables
from clinray.studies.study import Study
from clinray.studies.tokenising import Tokenised, keep_tokens, tokenise
from clinray.text.clinical.lexicon import Lexicon


@dataclass(frozen=True)
class Design:
    tokenised: Tokenised
    study: Study
    corpus: Corpus
    folds: list[np.ndarray]  # each stay's side in each fold; or in the one fold, which is the cohort's own split

    def opening_lines(self) -> list[str]:
        return [*self.study.left_out_lines(), self.study.headline(), self.split_line(), ""]

    def split_line(self) -> str:
        return self.study.split if len(self.folds) > 1 else self.study.split_line()

    def sides(self) -> list[dict[str, int | str]]:
        """The end of the cohort flow: the size of each side of each fold."""
        found: list[dict[str, int | str]] = []
        for fold, split in enumerate(self.folds):
            for side in splits.SPLITS:
                stays = self.study.stays.filter(split == side)
                sizes = {"stays": len(stays), "patients": len(stays["patient_id"].unique())}
                if (positives := self.study.outcome.positives(stays)) is not None:
                    sizes["positives"] = positives
                found.append({"fold": fold, "side": side, **sizes})
        return found


def designed(
    steps: Steps,
    source: Source,
    study: Study,
    options: FittingOptions,
    lineup: Mapping[str, Settings],
    lexicon: Lexicon | None,
    gpus: int = 0,
) -> Design:
    """Read the notes, split the stays, and refuse whatever would leak. `gpus` are for an encoder."""
    encoded = {name: own for name, own in lineup.items() if name in MODELS and MODELS[name].reading(own) == "text"}
    reads = {MODELS[name].reading(settings) for name, settings in lineup.items()}

    def work(corpus: Corpus, read: ReadNotes) -> tuple[Tables, Mapping[str, int]]:
        for name, settings in encoded.items():
            corpus = MODELS[name].load().read_ahead(settings, corpus, "cuda" if gpus else "cpu")
        return keep_tokens(corpus, read)

    if encoded:
        steps.say(f"The notes will be embedded for {' and '.join(encoded)} as they are read")
    tokenised = tokenise(steps, source, study, reads, lexicon, work, gpus if encoded else 0)
    asked = options.folds if isinstance(options, ScoringOptions) else None
    # Tuned settings may be tested only on the sites that their search held out.
    site = study.question.site if isinstance(options, ScoringOptions) and (asked or not options.tuned_on) else None
    tokenised = tokenised if site else tokenised.with_split(options.seed)
    study, stays = tokenised.study, tokenised.study.stays
    study.outcome.check(stays)
    if site:
        folds = splits.site_folds(stays, site, asked, options.seed)
        study = replace(study, split=f"{len(folds)} folds that each hold out whole sites, by {site}")
    elif asked:
        folds, study = (
            splits.folds_of(stays, asked, options.seed),
            replace(study, split=f"{asked} folds by patient, stratified by outcome"),
        )
    else:
        folds = [stays["split"].to_numpy()]
    for split in folds:
        splits.check_sides(stays, split)
    _refuse_choosers(
        stays["patient_id"].filter(np.any([split == splits.TEST for split in folds], axis=0)).unique(), options
    )
    design = Design(tokenised, study, tokenised.corpus(), folds)
    steps.say(design.split_line())
    is_documents = study.question.documents and len(design.corpus.notes) == len(design.corpus)
    # Codes are given for what the notes say, so words that give one away are just what a model should find.
    is_documents = is_documents or (
        isinstance(study.outcome, Labels) and (study.question.documents or study.question.after_stay)
    )
    if not is_documents or design.corpus.has_numbers:
        train = design.corpus.take(np.any([split != splits.TEST for split in folds], axis=0))
        if not is_documents:
            refuse_giveaways(train, *study.outcome.groups(train.stays), options.allow)
        if train.has_numbers:
            refuse_telling_numbers(train, study.outcome, options.allow)
    return design


def _refuse_choosers(tested: pa.Array, options: FittingOptions) -> None:
    if (
        seen := np.isin([hashes_of(ids.to_pylist()) for ids in (tested, unpadded(tested))], unpack(options.tuned_on))
        .any(0)
        .sum()
    ):
        raise InputError(
            f"{seen:,} test patients helped to choose these settings, so the score would be too high; "
            "keep the seed and split of best.yaml, without --folds"
        )
