"""Every model's name and settings. Imports nothing heavy, so a refused setting is refused at once."""

from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Annotated, Any, Literal

from pydantic import Field, create_model

from clinray.settings import Settings

_MIN_COUNT = "Words seen fewer times in the training notes are dropped"


class TokenSettings(Settings):
    """What every model that reads tokens has."""

    min_count: int = Field(2, ge=1, description=_MIN_COUNT)
    new_text_only: bool = Field(False, description="Leave out what a note copied from an earlier one of its stay")


class LinearSettings(TokenSettings):
    """What the models have that read numbers too, and learn from the validation stays."""

    inputs: Literal["both", "notes", "numbers"] = Field("both", description="Numbers are events and covariates")
    characters: bool = Field(True, description="Read runs of three to five characters as well as words")


class TfidfSettings(LinearSettings):
    strength: float | None = Field(None, gt=0, le=100, description="Inverse ridge penalty; left out, cross-validated")


class NeuralSettings(Settings):
    """What `fit` needs. The defaults are those of the TM-HGNN paper."""

    epochs: int = Field(100, ge=1, description="The most passes over the training stays")
    patience: int = Field(10, ge=1, description="Stop after this many epochs without a lower validation loss")
    batch_size: int = Field(32, ge=1, description="Stays in one step, over all workers")
    learning_rate: float = Field(1e-3, gt=0, le=1, description="Adam's step size")
    weight_decay: float = Field(0, ge=0, description="Decoupled weight decay")
    dropout: float = Field(0.3, ge=0, lt=1, description="Share of units dropped in training")


class WordVectorSettings(TokenSettings):
    """The vocabulary and word2vec vectors, which models and trials share when these are equal."""

    min_count: int = Field(10, ge=1, description=_MIN_COUNT)
    skip_commonest: int = Field(10, ge=0, description="So many of the commonest words are dropped")
    vector_size: int = Field(100, ge=2, le=1024, description="Length of a word2vec vector")
    word2vec_words: int = Field(
        3_000_000, ge=1, description="word2vec makes whole passes, at most 20, until it has read this many words"
    )


class HypergraphSettings(NeuralSettings):
    hidden: int = Field(64, ge=16, le=1024, multiple_of=16, description="Width of every layer")
    words_per_note: int = Field(300, ge=1, description="A note's first so many distinct words become nodes")
    hyperedges: Literal["both", "note", "taxonomy"] = Field("both", description="The levels of hyperedge in the graph")
    hierarchy: bool = Field(True, description="Notes, then categories; otherwise every layer uses every hyperedge")
    initialisation: bool = Field(True, description="Begin with a layer over the whole hypergraph")


class TmHgnnSettings(HypergraphSettings, WordVectorSettings):
    pass


class PlusSettings(HypergraphSettings, LinearSettings):
    trees: bool = Field(True, description="Add boosted trees over the numbers and, given enough stays, telling terms")
    cues: bool = Field(True, description="With --task multilabel, add each label's strongest terms")
    encoder: str | None = Field(None, description="A Hugging Face name or folder, for vectors of stays and words")
    window: int = Field(256, ge=8, description="Word pieces that the encoder reads at once, if it can")
    pieces_per_stay: int = Field(1024, ge=1, description="The encoder reads a stay's first so many word pieces")
    skip_commonest: int = Field(0, ge=0, description="So many of the commonest words are left out of the graph")
    vector_size: int = Field(64, ge=2, le=1024, description="Length of an LSA word vector")
    graph: bool = Field(True, description="Add the hypergraph to the wide path")
    severity: bool = Field(True, description="Count the concepts of severity that the notes affirm")
    negation: bool = Field(
        True, description="Tell a word that is denied, over or another's from the same word elsewhere"
    )
    negation_cues: str = Field("", description="Words that negate the next three, in place of the reading of clauses")
    grouping_commas: bool = Field(False, description="A comma before three digits always groups thousands, as in 0,125")
    phrase_weight: float = Field(1, ge=0, description="Weight of two-word phrases, that of words being 1")
    number_weight: float = Field(0.5, ge=0, description="Weight of numbers' levels, that of words being 1")
    recency_hours: float | None = Field(12, gt=0, description="A note this much older than the latest counts half")
    opening_words: float | None = Field(50, gt=0, description="In one view, a word this far into its note counts half")
    weak_penalty: float = Field(0.5, ge=0.01, description="The lower of the wide path's two ridge penalties")
    strong_penalty: float = Field(10, ge=0.01, description="The higher of them")


class MlpSettings(NeuralSettings, WordVectorSettings):
    hidden: int = Field(64, ge=1, le=4096, description="Width of the hidden layers")


class SequenceSettings(MlpSettings):
    words_per_stay: int = Field(4000, ge=1, description="A stay's first so many known words are read")


class HyperGatSettings(SequenceSettings):
    run_length: int = Field(20, ge=2, description="Words in a sequential hyperedge")
    topics: int = Field(10, ge=1, le=200, description="LDA topics, each a semantic hyperedge")


class FastTextSettings(NeuralSettings, TokenSettings):
    hidden: int = Field(10, ge=1, le=1024, description="Length of an embedding")
    buckets: int = Field(100_000, ge=1, description="Embeddings among which bigrams are hashed")


class InductGcnSettings(NeuralSettings, TokenSettings):
    min_count: int = Field(10, ge=1, description=_MIN_COUNT)
    skip_commonest: int = Field(10, ge=0, description="So many of the commonest words are dropped")
    graph_words: int = Field(3000, ge=1, le=20_000, description="The commonest so many words are in the graph")
    hidden: int = Field(64, ge=1, le=1024, description="Width of the first layer")


class TransformerSettings(NeuralSettings):
    encoder: str = Field("sentence-transformers/all-MiniLM-L6-v2", description="A Hugging Face name, or a folder")
    pretrained: bool = Field(True, description="Otherwise only its architecture and tokeniser are used")
    fine_tune: bool | None = Field(None, description="Train the encoder too; left out, only on a GPU")
    fine_tune_rate: float = Field(3e-5, gt=0, le=1, description="Adam's step size when the encoder is trained")
    window: int = Field(256, ge=8, description="Word pieces that the encoder reads at once, if it can")
    pieces_per_stay: int = Field(4096, ge=1, description="A stay's first so many word pieces are read")
    hidden: int = Field(128, ge=1, le=4096, description="Width of the head")


class StructuredLstmSettings(NeuralSettings):
    hidden: int = Field(16, ge=2, le=1024, multiple_of=2, description="Width of both layers")


class OwnSettings(Settings):
    estimator: str = Field("", description="module:Class, with scikit-learn's interface, which takes each stay's text")


@cache
def _variant(name: str, settings: type[Settings], **defaults: Any) -> type[Settings]:
    """`settings` with other defaults, and the same bounds and descriptions."""
    fields: dict[str, Any] = {}
    for key, default in defaults.items():
        field = settings.model_fields[key]
        described = Field(description=field.description)
        fields[key] = Annotated[field.annotation, *field.metadata, described], default
    return create_model(name, __base__=settings, __module__=__name__, **fields)


NoTaxonomy = _variant("NoTaxonomy", TmHgnnSettings, hyperedges="note")
NoNote = _variant("NoNote", TmHgnnSettings, hyperedges="taxonomy")
NoHierarchy = _variant("NoHierarchy", TmHgnnSettings, hierarchy=False)
NoInitialisation = _variant("NoInitialisation", TmHgnnSettings, initialisation=False)
Plus = _variant("Plus", PlusSettings, epochs=30, patience=3)
FastText = _variant("FastText", FastTextSettings, learning_rate=0.03, dropout=0, patience=5)
TextCnn = _variant("TextCnn", SequenceSettings, hidden=100, learning_rate=0.003, dropout=0.5, patience=3)
BiLstm = _variant("BiLstm", SequenceSettings, learning_rate=0.005, patience=3)
TextIng = _variant("TextIng", SequenceSettings, learning_rate=0.01, dropout=0.1, patience=3)
HyperGat = _variant("HyperGat", HyperGatSettings, learning_rate=0.003, patience=3)
InductGcn = _variant("InductGcn", InductGcnSettings, learning_rate=0.05, dropout=0.5, batch_size=256, patience=5)


@dataclass(frozen=True)
class Entry:
    """A model, known without importing it."""

    scorer: str  # "module.Class" in clinray.risk.models
    settings: type[Settings]
    reads: Literal["tokens", "text", "events"] = "tokens"

    @property
    def reads_context(self) -> bool:
        return "negation" in self.settings.model_fields

    @property
    def is_linear(self) -> bool:
        return issubclass(self.settings, LinearSettings)

    @property
    def reads_numbers(self) -> bool:
        return self.is_linear or self.reads == "events"

    def reading(self, settings: Settings) -> str:
        """As `reads`, for a model with these settings."""
        return "text" if getattr(settings, "encoder", None) else self.reads

    @property
    def neural(self) -> bool:
        return issubclass(self.settings, NeuralSettings)

    def load(self) -> Any:
        """The model's `Scorer` class."""
        module, name = self.scorer.rsplit(".", 1)
        return getattr(import_module(f"clinray.risk.models.{module}"), name)


class _Models(dict[str, Entry]):
    def __missing__(self, name: str) -> Entry:
        """`module:Class` is a user's own. It is never `in` the table, so that no stored model can name code to run."""
        if ":" not in name:
            raise KeyError(name)
        return Entry("baselines.own.Own", _variant("Own", OwnSettings, estimator=name), reads="text")


MODELS = _Models(
    {
        "tfidf": Entry("baselines.tfidf.Tfidf", TfidfSettings),
        "word2vec-mlp": Entry("baselines.word2vec_mlp.Word2vecMlp", MlpSettings),
        "fasttext": Entry("baselines.fasttext.FastText", FastText),
        "textcnn": Entry("baselines.textcnn.TextCnn", TextCnn),
        "bilstm": Entry("baselines.bilstm.BiLstm", BiLstm),
        "bilstm-attention": Entry("baselines.bilstm.BiLstmAttention", BiLstm),
        "texting": Entry("baselines.texting.TextIng", TextIng),
        "induct-gcn": Entry("baselines.induct_gcn.InductGcn", InductGcn),
        "hypergat": Entry("baselines.hypergat.HyperGat", HyperGat),
        "transformer": Entry("baselines.transformer.Transformer", TransformerSettings, reads="text"),
        "structured-lstm": Entry("baselines.structured_lstm.StructuredLstm", StructuredLstmSettings, reads="events"),
        "tm-hgnn": Entry("tm_hgnn.network.TmHgnn", TmHgnnSettings),
        "tm-hgnn-plus": Entry("tm_hgnn_plus.network.TmHgnnPlus", Plus),
        "t-hgnn": Entry("tm_hgnn.network.TmHgnn", NoHierarchy),
        "tm-hgnn-no-taxonomy": Entry("tm_hgnn.network.TmHgnn", NoTaxonomy),
        "tm-hgnn-no-note": Entry("tm_hgnn.network.TmHgnn", NoNote),
        "tm-hgnn-no-hierarchy": Entry("tm_hgnn.network.TmHgnn", NoHierarchy),
        "tm-hgnn-no-initialisation": Entry("tm_hgnn.network.TmHgnn", NoInitialisation),
    }
)
DEFAULT_MODEL = "tm-hgnn-plus"
BASELINE = "tfidf"
