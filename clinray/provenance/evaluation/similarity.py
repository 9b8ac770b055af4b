"""How alike two linked texts are, by the paper's measures, each from 0 to 100."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from types import SimpleNamespace
from typing import Any

from rapidfuzz.distance import Indel, Levenshtein

from clinray.errors import InputError
from clinray.text.segment.tokens import tokenize
from clinray.text.vectors.loading import load_encoder


def similarities(summary: str, source: str) -> dict[str, float]:
    """Levenshtein similarity (the paper's equation 1), ROUGE-L F1 and BLEU."""
    return {
        "levenshtein": 100 * Levenshtein.normalized_similarity(summary, source),
        "rougeL": rouge_l(summary, source),
        "bleu": _bleu().sentence_score(summary, [source]).score,
    }


def rouge(predicted: str, gold: str) -> dict[str, float]:
    """ROUGE-1, ROUGE-2 and ROUGE-L F1."""
    scores = _rouge().score(gold, predicted)
    return {name: 100 * score.fmeasure for name, score in scores.items()} | {"rougeL": rouge_l(predicted, gold)}


def rouge_l(a: str, b: str) -> float:
    # It is twice the longest common subsequence over both lengths, which rouge-score takes quadratic Python to find.
    tokens = tokenize([a, b])
    ours, theirs = tokens.ids[: tokens.offsets[1]].tolist(), tokens.ids[tokens.offsets[1] :].tolist()
    return 100 * Indel.normalized_similarity(ours, theirs) if ours and theirs else 0.0


def bert_scores(pairs: Sequence[tuple[str, str]], model: str, gpu: bool) -> list[float]:
    """BERTScore F1 of each pair, from the model's last layer, without IDF weights or rescaling."""
    from clinray.text.vectors.transformer import Transformer

    encoder = load_encoder(model, gpu=gpu)
    if not isinstance(encoder, Transformer):
        raise InputError("BERTScore needs a transformer; give --bertscore a model's name or folder")
    if not pairs:
        return []
    from bert_score.utils import bert_cos_score_idf

    tokenizer = encoder.tokenizer
    tokenizer.model_max_length = encoder.window
    weights = defaultdict(lambda: 1.0, {tokenizer.sep_token_id: 0.0, tokenizer.cls_token_id: 0.0})
    summaries, sources = (list(side) for side in zip(*pairs, strict=True))
    scores = bert_cos_score_idf(encoder.model, sources, summaries, tokenizer, weights, device=encoder.device)
    return (100 * scores[:, 2]).tolist()


@cache
def _bleu() -> Any:
    from sacrebleu import BLEU

    return BLEU(effective_order=True, force=True)


@cache
def _rouge() -> Any:
    from rouge_score.rouge_scorer import RougeScorer

    return RougeScorer(["rouge1", "rouge2"], tokenizer=SimpleNamespace(tokenize=_words))


def _words(text: str) -> list[str]:
    tokens = tokenize([text])
    return [tokens.words[word] for word in tokens.ids]
