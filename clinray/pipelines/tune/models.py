"""Tuning a model: trials learn from the training patients and are scored on the validation patients."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from clinray.errors import InputError
from clinray.options.tune import TuneOptions
from clinray.pipelines.risk.experiment import begin_experiment
from clinray.pipelines.runtime.job import Launch
from clinray.records.hashes import hashes_of, pack, unpack
from clinray.records.spellings import unpadded
from clinray.risk.cohort.splits import TEST, TRAIN, VAL, has_variety
from clinray.risk.outcomes.outcome import Outcome
from clinray.settings import Settings

if TYPE_CHECKING:
    from clinray.risk.features.corpus import Corpus
    from clinray.risk.features.vocabulary import Features
    from clinray.studies.fits import Fit


class RiskTuning:
    def __init__(self, launch: Launch, options: TuneOptions) -> None:
        self.name = options.search_space.name
        experiment = begin_experiment(launch, options, {self.name: options.defaults})
        from clinray.pipelines.risk.fits import Fitter
        from clinray.risk.learning import fit_features

        design, self.job, self.tracker = experiment.design, experiment.job, experiment.tracker
        [self.split], stays, self.outcome, corpus = (
            design.folds,
            design.study.stays,
            design.study.outcome,
            design.corpus,
        )
        self.metric = f"validation {next(iter(self.outcome.scores.values()))}"
        if not has_variety(stays["label"].filter(self.split == VAL)):
            raise InputError("the validation stays have one class only, so no trial can be scored; give more patients")
        self.fitter, self.gpus = Fitter(self.job.runner, corpus, experiment.gpus, options.seed), experiment.gpus
        choosers = hashes_of(unpadded(stays["patient_id"]).filter(self.split != TEST).to_pylist())
        self.tuned_on = pack(np.concatenate([choosers, unpack(options.tuned_on)]))
        self.description = design.study.description() | {"scores": self.outcome.scores}
        train, val = (corpus.take(self.split == side) for side in (TRAIN, VAL))
        features = fit_features(self.name, options.defaults, train, options.seed)
        self.objective = _Objective(
            self.name, options.defaults, features, train, val, self.outcome, options.seed, self.gpus
        )

    def _fit(self, label: str, settings: Settings) -> "Fit":
        from clinray.steps.steps import Step
        from clinray.studies.fits import Fit

        step = Step(self.job.runner.work / "fits" / label)
        return Fit(self.name, settings, self.outcome, self.split, self.job.options.seed, 0, step, label=label)

    def completed(self, settings: Settings) -> Settings:
        return settings

    def held_out(self, settings: dict[str, Settings]) -> dict[str, Any]:
        from clinray.risk.evaluation.metrics import score

        fits = {label: self._fit(label, values) for label, values in settings.items()}
        self.fitter.run(list(fits.values()))
        predictions = pa.concat_tables(fit.step.table("predictions") for fit in fits.values())
        stays = self.fitter.corpus.stays.select(["stay_id", "patient_id"])
        scores = score(predictions, stays, self.outcome, self.job.options.seed)["models"]
        return {label: {name: scores[label][name] for name in self.outcome.scores} for label in fits}


@dataclass(frozen=True)
class _Objective:
    name: str
    defaults: Settings
    features: "Features"  # those of the defaults, which serve every trial that changes none of their settings
    train: "Corpus"
    val: "Corpus"
    outcome: Outcome
    seed: int
    gpus: int

    def __call__(self, settings: Settings, report: Callable[[dict[str, float]], None]) -> dict[str, float]:
        from clinray.risk.learning import feature_key, fit_features, train_model
        from clinray.studies.fits import finite

        features, curve, main = self.features, [], next(iter(self.outcome.scores))
        if feature_key(self.name, settings) != feature_key(self.name, self.defaults):
            features = fit_features(self.name, settings, self.train, self.seed)

        def on_epoch(point: dict[str, float], state: Callable[[], bytes]) -> None:
            curve.append(finite(point))
            kept = min(curve, key=lambda epoch: epoch.get("val_loss", np.inf))  # as early stopping would
            report(curve[-1] | {"score": kept.get(f"val_{main}", 0.0)})

        stays, device = (self.train, self.val), "cuda" if self.gpus else "cpu"
        model = train_model(
            self.name,
            settings,
            features,
            *stays,
            self.outcome,
            self.seed,
            device=device,
            on_epoch=on_epoch,
            spares_val=True,
        )
        scores = model.outcome.plain_scores(model.outputs(self.val), model.outcome.targets(self.val.stays))
        return {"score": 0.0} | finite({"score": scores.pop(main), **scores})
