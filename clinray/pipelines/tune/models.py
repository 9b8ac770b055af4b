"""Tuning a model: trials learn from the training patients and are scored on the validation patients."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from clinray.errors import InputError
from clinray.options.tune import TuneOptions
from clinray.pipelines.risk.experiment import tested_splits
from clinray.pipelines.risk.study import Study
from clinray.pipelines.runtime.job import Job
from clinray.records.columns import with_column
from clinray.records.hashes import hashes_of, pack, unpack
from clinray.risk.cohort.splits import TEST, TRAIN, VAL
from clinray.risk.settings import MODELS
from clinray.settings import Settings

if TYPE_CHECKING:
    from clinray.pipelines.risk.fits import Fit
    from clinray.risk.features.corpus import Corpus
    from clinray.risk.features.vocabulary import Features


class RiskTuning:
    metric = "validation AUROC"

    def __init__(self, job: Job, options: TuneOptions) -> None:
        self.job, self.name = job, options.search_space.name
        self.study = study = Study.plan(job, {MODELS[self.name].reads})
        study.check_classes()
        job.begin()
        study.read_notes()
        import ray

        from clinray.pipelines.risk.fits import Fitter
        from clinray.pipelines.runtime.cluster import users_errors

        [self.split] = tested_splits(study, options)
        if len(study.stays["label"].filter(self.split == VAL).unique()) < 2:
            raise InputError("the validation stays have one class only, so no trial can be scored; give more patients")
        self.fitter = Fitter(job, study.corpus(), {self.name: options.defaults}, job.cluster.gpus_for(options.device))
        self.gpus = self.fitter.gpus if MODELS[self.name].neural else 0
        choosers = hashes_of(study.stays["patient_id"].filter(self.split != TEST).to_pylist())
        self.tuned_on = pack(np.concatenate([choosers, unpack(options.tuned_on)]))
        self.description = study.description()
        fit, corpus = self._fit("default", options.defaults), self.fitter.corpus
        with users_errors():
            features = ray.get(self.fitter.features(fit))
        train, val = (corpus.take(self.split == side) for side in (TRAIN, VAL))
        self.objective = _Objective(
            self.name, options.defaults, features, train, val, study.classes, options.seed, self.gpus
        )

    def _fit(self, label: str, settings: Settings) -> "Fit":
        from clinray.pipelines.risk.fits import Fit
        from clinray.pipelines.runtime.steps import Step

        step = Step(self.job.work / "fits" / label)
        return Fit(self.name, settings, self.study.classes, self.split, self.job.options.seed, 0, step)

    def held_out(self, settings: dict[str, Settings]) -> dict[str, Any]:
        from clinray.risk.evaluation.metrics import score

        fits = {label: self._fit(label, values) for label, values in settings.items()}
        self.fitter.run(list(fits.values()))
        tables = {label: fit.step.table("predictions") for label, fit in fits.items()}
        predictions = pa.concat_tables(with_column(t, "model", pa.repeat(label, len(t))) for label, t in tables.items())
        scores = score(predictions, self.fitter.corpus.stays, self.study.classes, self.job.options.seed)["models"]
        return {label: {name: scores[label][name] for name in ("auroc", "auprc", "f1")} for label in fits}


@dataclass(frozen=True)
class _Objective:
    name: str
    defaults: Settings
    features: "Features"  # those of the defaults, which serve every trial that changes none of their settings
    train: "Corpus"
    val: "Corpus"
    classes: list[Any]
    seed: int
    gpus: int

    def __call__(self, settings: Settings, report: Callable[[dict[str, float]], None]) -> dict[str, float]:
        from clinray.pipelines.risk.fits import finite
        from clinray.risk.evaluation.areas import plain_areas
        from clinray.risk.training.by_name import feature_key, fit_features, train_model

        features, curve = self.features, []
        if feature_key(self.name, settings) != feature_key(self.name, self.defaults):
            features = fit_features(self.name, settings, self.train, self.seed)

        def on_epoch(point: dict[str, float], state: Callable[[], bytes]) -> None:
            curve.append(finite(point))
            kept = min(curve, key=lambda epoch: epoch.get("val_loss", np.inf))  # as early stopping would
            report(curve[-1] | {"score": kept.get("val_auroc", 0.0)})

        stays, device = (self.train, self.val), "cuda" if self.gpus else "cpu"
        model = train_model(
            self.name, settings, features, *stays, self.classes, self.seed, device=device, on_epoch=on_epoch
        )
        auroc, auprc = plain_areas(model.probabilities(self.val), self.val.targets(self.classes))
        return {"score": 0.0} | finite({"score": auroc, "auprc": auprc})
