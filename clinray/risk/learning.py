"""Train any model by name: first its features, which folds and trials may share, then its weights."""

from clinray.errors import InputError
from clinray.risk.features.corpus import Corpus
from clinray.risk.features.new_text import as_read
from clinray.risk.features.vocabulary import Features
from clinray.risk.model import Model
from clinray.risk.outcomes.outcome import Outcome
from clinray.risk.settings import MODELS
from clinray.risk.training.data import OnEpoch, TrainingData
from clinray.settings import Settings


def read_ahead(name: str, settings: Settings, corpus: Corpus, device: str = "cpu") -> Corpus:
    """The corpus with a frozen encoder's vectors, so that folds and seeds share them. Other models add nothing."""
    return (
        MODELS[name].load().read_ahead(settings, corpus, device) if MODELS[name].reading(settings) == "text" else corpus
    )


def fit_features(name: str, settings: Settings, train: Corpus, seed: int) -> Features:
    """The vocabulary, word vectors, IDF or bins that the model needs, from the stays that it learns from alone."""
    return MODELS[name].load().fit_features(settings, as_read(train, settings)[0], seed)


def feature_key(name: str, settings: Settings) -> str:
    """Equal for models and settings that get the same features from the same stays and seed."""
    scorer = MODELS[name].load()
    return f"{scorer.feature_kind} {settings.model_dump_json(include={*scorer.feature_settings, 'new_text_only'})}"


def train_model(
    name: str,
    settings: Settings,
    features: Features,
    train: Corpus,
    val: Corpus,
    outcome: Outcome,
    seed: int,
    *,
    device: str = "cpu",
    resume: bytes | None = None,
    on_epoch: OnEpoch | None = None,
    spares_val: bool = False,
) -> Model:
    """Fit on `train`, choosing the epoch and threshold on `val`. A linear model has inner folds for that, and so
    learns from `val` too, unless it `spares_val`.

    `resume` is a state that `on_epoch` serialised.
    """
    outcome = outcome.for_training(train.stays)
    targets = outcome.targets(train.stays), outcome.targets(val.stays)
    if (targets[0] == targets[0][:1]).all():
        raise InputError("the training stays all have the same outcome; give more stays, or check the labels")
    if not len(val):
        raise InputError("there are no validation stays; give more stays, or mark some as val in the split column")
    if getattr(settings, "inputs", None) == "numbers" and not train.has_numbers:
        raise InputError("inputs=numbers leaves the model nothing to read; add --events or --covariates")
    train, val = as_read(train, settings)[0], as_read(val, settings)[0]
    scorer = MODELS[name].load()(settings, features, outcome)
    held_out = scorer.learn(TrainingData(train, val, *targets, seed, device, resume, on_epoch, spares_val))
    scorer.outcome = outcome.settled(*held_out)
    return Model(name, scorer)
