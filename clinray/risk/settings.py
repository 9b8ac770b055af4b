"""Every model's name and settings. Imports nothing heavy, so a refused setting is refused at once."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal

from pydantic import Field

from clinray.settings import Settings


class TfidfSettings(Settings):
    min_count: int = Field(2, ge=1, description="Words seen fewer times in the training notes are dropped")
    strength: float | None = Field(None, gt=0, description="Inverse L2 penalty, C; left out, chosen on validation")


class NeuralSettings(Settings):
    """What `fit` needs. The defaults are those of the TM-HGNN paper."""

    epochs: int = Field(100, ge=1, description="The most passes over the training stays")
    patience: int = Field(10, ge=1, description="Stop after this many epochs without a lower validation loss")
    batch_size: int = Field(32, ge=1, description="Stays in one step, over all workers")
    learning_rate: float = Field(1e-3, gt=0, le=1, description="Adam's step size")
    weight_decay: float = Field(0, ge=0, description="Decoupled weight decay")
    dropout: float = Field(0.3, ge=0, lt=1, description="Share of units dropped in training")


class WordVectorSettings(Settings):
    """The vocabulary and word2vec vectors, which models and trials share when these are equal."""

    min_count: int = Field(10, ge=1, description="Words seen fewer times in the training notes are dropped")
    skip_commonest: int = Field(10, ge=0, description="So many of the commonest words are dropped")
    vector_size: int = Field(100, ge=2, le=1024, description="Length of a word2vec vector")
    word2vec_words: int = Field(
        3_000_000, ge=1, description="word2vec makes whole passes, at most 20, until it has read this many words"
    )


class TmHgnnSettings(NeuralSettings, WordVectorSettings):
    hidden: int = Field(64, ge=16, le=1024, multiple_of=16, description="Width of every layer")
    words_per_note: int = Field(300, ge=1, description="A note's first so many distinct words become nodes")
    hyperedges: Literal["both", "note", "taxonomy"] = Field("both", description="The levels of hyperedge in the graph")
    hierarchy: bool = Field(True, description="Notes, then categories; otherwise every layer uses every hyperedge")
    initialisation: bool = Field(True, description="Begin with a layer over the whole hypergraph")


def _variant(settings: type[Settings], name: str, **defaults: Any) -> Any:
    """`settings` with other defaults, and the same bounds and descriptions."""
    fields = {key: Field(value, description=settings.model_fields[key].description) for key, value in defaults.items()}
    for key, field in fields.items():
        field.metadata = settings.model_fields[key].metadata
    annotations = {key: settings.model_fields[key].annotation for key in defaults}
    return type(name, (settings,), {"__module__": __name__, "__annotations__": annotations, **fields})


NoTaxonomySettings = _variant(TmHgnnSettings, "NoTaxonomySettings", hyperedges="note")
NoNoteSettings = _variant(TmHgnnSettings, "NoNoteSettings", hyperedges="taxonomy")
NoHierarchySettings = _variant(TmHgnnSettings, "NoHierarchySettings", hierarchy=False)
NoInitialisationSettings = _variant(TmHgnnSettings, "NoInitialisationSettings", initialisation=False)


@dataclass(frozen=True)
class Entry:
    """A model, known without importing it."""

    scorer: str  # "module.Class" in clinray.risk.models
    settings: type[Settings]
    reads: Literal["tokens", "text", "events"] = "tokens"

    @property
    def neural(self) -> bool:
        return issubclass(self.settings, NeuralSettings)

    def load(self) -> Any:
        """The model's `Scorer` class."""
        module, name = self.scorer.split(".")
        return getattr(import_module(f"clinray.risk.models.{module}"), name)


MODELS = {
    "tfidf": Entry("tfidf.Tfidf", TfidfSettings),
    "tm-hgnn": Entry("tm_hgnn.TmHgnn", TmHgnnSettings),
    "t-hgnn": Entry("tm_hgnn.TmHgnn", NoHierarchySettings),
    "tm-hgnn-no-taxonomy": Entry("tm_hgnn.TmHgnn", NoTaxonomySettings),
    "tm-hgnn-no-note": Entry("tm_hgnn.TmHgnn", NoNoteSettings),
    "tm-hgnn-no-hierarchy": Entry("tm_hgnn.TmHgnn", NoHierarchySettings),
    "tm-hgnn-no-initialisation": Entry("tm_hgnn.TmHgnn", NoInitialisationSettings),
}
DEFAULT_MODEL = "tm-hgnn"
BASELINE = "tfidf"
