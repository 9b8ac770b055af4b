"""Categories, words and numbers that all but give an outcome away. No list of names could know a hospital's own."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy import sparse
from scipy.special import gammaln

from clinray.errors import InputError
from clinray.records.files.options import column_key
from clinray.records.files.values import map_distinct
from clinray.risk.features.corpus import Corpus
from clinray.risk.features.numbers import SUMMARIES, Numbers
from clinray.risk.features.runs import owners_of
from clinray.risk.outcomes.labels import Labels
from clinray.risk.outcomes.outcome import Outcome
from clinray.text.segment.tokens import tokenize

_SURE, _STRAY = 0.95, 0.05  # of the stays that have it, so many have the outcome; and so few of the others have it
# The share of an outcome's stays that must have it. Most stays are of the commonest outcome anyway, so only what nearly
# all of those have tells anything.
_OF_A_MINORITY, _OF_THE_MAJORITY = 0.2, 0.8
_FEWEST_STAYS, _CHANCE = 5, 0.01
_FEWEST_RANKED, _NEARLY_ALL = 40, 0.99
_SAMPLE, _MOST_NAMED = 500, 6  # stays of each outcome


@dataclass(frozen=True)
class Giveaway:
    name: str
    is_category: bool
    share: float  # of the outcome's stays
    outcome: int


def notes_with(
    names: Sequence[str], categories: pa.ChunkedArray, words: list[str], tokens: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    """Which notes have one of `names` as their category, or as words in a row."""
    keys, numbers = set(map(column_key, names)), {word: number for number, word in enumerate(words)}
    found = np.array(map_distinct(categories.combine_chunks(), lambda name: column_key(name) in keys, pa.bool_()))
    for name in names:
        spelled = tokenize([name])
        if not (phrase := [numbers.get(spelled.words[word], -1) for word in spelled.ids]):
            continue
        starts = np.flatnonzero(tokens == phrase[0])
        notes = np.searchsorted(offsets, starts, "right") - 1
        fits = starts + len(phrase) <= offsets[notes + 1]
        for step, word in enumerate(phrase):
            fits &= tokens.take(starts + step, mode="clip") == word
        found[notes[fits]] = True
    return found


def refuse_giveaways(train: Corpus, outcomes: np.ndarray, names: Sequence[str], allowed: Sequence[str]) -> None:
    """`outcomes` are the stays' places among `names`. What stands in the same notes as something `allowed` is too."""
    rows = np.concatenate([np.flatnonzero(outcomes == outcome)[:_SAMPLE] for outcome in np.unique(outcomes)])
    sample, found = train.take(rows), list[Giveaway]()
    weights = (np.bincount(outcomes) / np.bincount(outcomes[rows]).clip(1))[outcomes[rows]]
    while len(found) < _MOST_NAMED:
        named = [*allowed, *(giveaway.name for giveaway in found)]
        excused = notes_with(named, sample.notes["category"], sample.words, sample.tokens, sample.note_offsets)
        if not (giveaway := _strongest(sample, ~excused, outcomes[rows], weights)):
            break
        found.append(giveaway)
    if found:
        first, quoted = found[0], [f'"{giveaway.name}"' for giveaway in found]
        also = f" (so do {', '.join(quoted[1:])})" if len(found) > 1 else ""
        raise InputError(
            f"the {'category' if first.is_category else 'wording'} {quoted[0]} all but gives the outcome away{also}: "
            f"{first.share:.0%} of the training stays {names[first.outcome]} have it, and hardly any other; "
            f"leave those notes out with {' '.join(f'--drop {name}' for name in quoted)}, "
            f"or if they are fair to read, add {' '.join(f'--allow {name}' for name in quoted)}"
        )


def refuse_telling_numbers(train: Corpus, outcome: Outcome, allowed: Sequence[str]) -> None:
    """The same for events and covariates. Any grave lab value has a tail in which nearly all die, so a quantity must
    part the whole cohort at some cut, or rank it as the outcome does."""
    numbers, (groups, names), excused = Numbers.fit(train), outcome.groups(train.stays), set(map(column_key, allowed))
    owners = [name for name, _ in numbers.variables for _ in SUMMARIES] + [name for name, _ in numbers.covariates]
    table, targets = numbers.table(train), outcome.targets(train.stays)
    ordered = targets[:, 0] if targets.dtype.kind == "f" else None  # a number or a duration
    for place, (name, column) in enumerate(zip(owners, table.T, strict=True)):
        if column_key(name) in excused or not (known := ~np.isnan(column)).any():
            continue
        is_covariate = place >= len(owners) - len(numbers.covariates)
        marks = [known, column > 0] if not is_covariate else [known, ~known]
        marks += [column == level for level in levels] if len(levels := np.unique(column[known])) <= 2 else []
        shares = np.stack([np.bincount(groups, mark) / np.bincount(groups).clip(1) for mark in marks], axis=1)
        found = _best(shares, shares, groups, np.ones(len(groups)), tried=len(owners))
        how = (
            found
            and f"{found[1]:.0%} of the training stays {names[found[2]]} have it or a value of it, and hardly any other"
        )
        if not how and len(levels) > 2:  # The lowest or highest value may stand for "unknown", as -1 and 999 do.
            for own in (known, known & (column > levels[0]) & (column < levels[-1])):
                how = how or _ranks_alike(column[own], None if ordered is None else ordered[own], groups[own], names)
        if not how and is_covariate and owners.index(name) == place and owners.count(name) > 2:
            how = _sorts(table[:, [own == name for own in owners]] == 1, groups)
        if not how and isinstance(outcome, Labels) and len(levels) == 2:
            how = _is_a_label(column == levels[1], targets > 0)
        if how:
            remedy = "take it out of --covariates" if is_covariate else f'leave it out with --drop "{name}"'
            raise InputError(
                f'the {"covariate" if is_covariate else "variable"} "{name}" all but gives the outcome away: {how}; '
                f'{remedy}, or if it is known by the prediction time, add --allow "{name}"'
            )


def _ranks_alike(column: np.ndarray, ordered: np.ndarray | None, groups: np.ndarray, names: Sequence[str]) -> str:
    from scipy.stats import rankdata

    if len(column) < _FEWEST_RANKED or not (ranks := rankdata(column)).std():
        return ""
    if ordered is not None and ordered.std() and abs(np.corrcoef(ranks, rankdata(ordered))[0, 1]) > _NEARLY_ALL:
        return "it puts the training stays in the same order"
    is_parted = len(names) == 2 and _parts(ranks, groups)
    return f"one cut of it parts the training stays {names[0]} from those {names[1]}" if is_parted else ""


def _sorts(has_value: np.ndarray, groups: np.ndarray) -> str:
    """For a column of names, of which several may mean one outcome. `has_value` is bool[S, values]."""
    counts = np.stack([has_value[groups == group].sum(axis=0) for group in np.unique(groups)])
    right, known = (counts * (counts == counts.max(axis=0))).sum(axis=1), counts.sum(axis=1)
    is_sorted = len(counts) > 1 and (known >= 2 * _FEWEST_STAYS).all() and (right >= _SURE * known).all()
    return "each of its values goes with one outcome" if is_sorted else ""


def _is_a_label(marked: np.ndarray, has_label: np.ndarray) -> str:
    both = has_label[marked].sum(axis=0)
    either = marked.sum() + has_label.sum(axis=0) - both
    is_one = (both >= _SURE * either) & (both >= 2 * _FEWEST_STAYS) & (either <= _OF_THE_MAJORITY * len(marked))
    return "it is one of the labels" if is_one.any() else ""


def _parts(ranks: np.ndarray, groups: np.ndarray) -> bool:
    """Whether the AUROC is all but 0 or 1."""
    cases, others = int(groups.sum()), int((1 - groups).sum())
    if min(cases, others) < _FEWEST_RANKED / 2:
        return False
    return abs((ranks[groups == 1].sum() - cases * (cases + 1) / 2) / (cases * others) - 0.5) > _NEARLY_ALL - 0.5


def _strongest(corpus: Corpus, unexcused: np.ndarray, outcomes: np.ndarray, weights: np.ndarray) -> Giveaway | None:
    """A category if there is one, or else a word, or else two in a row."""
    stays, coded = owners_of(corpus.stay_offsets), corpus.notes["category"].combine_chunks().dictionary_encode()

    def best(notes: np.ndarray, features: np.ndarray) -> tuple[int, float, int] | None:
        shares = _shares(stays[notes], features, np.ones(len(notes), bool), outcomes)
        return _best(shares, _shares(stays[notes], features, unexcused[notes], outcomes), outcomes, weights)

    if found := best(np.arange(len(stays)), np.asarray(coded.indices)):
        return Giveaway(coded.dictionary[found[0]].as_py(), True, *found[1:])
    notes, tokens = owners_of(corpus.note_offsets), corpus.tokens.astype(np.int64)
    if found := best(notes, tokens):
        return Giveaway(corpus.words[found[0]], False, *found[1:])
    # Both words of such a pair must themselves be that common in an outcome's stays, which leaves fewer pairs to count.
    reached = _shares(stays[notes], tokens, unexcused[notes], outcomes) >= _enough(outcomes, weights)
    common = np.isin(tokens, np.nonzero(reached)[1])
    follows = np.flatnonzero(common[:-1] & common[1:] & (notes[:-1] == notes[1:]))
    pairs, numbers = np.unique(tokens[follows] << 32 | tokens[follows + 1], return_inverse=True)
    if found := best(notes[follows], numbers):
        return Giveaway(" ".join(corpus.words[word] for word in divmod(pairs[found[0]], 1 << 32)), False, *found[1:])
    return None


def _shares(stays: np.ndarray, features: np.ndarray, counted: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """The share of each outcome's stays that has each feature, [outcomes, features]."""
    shape = (len(outcomes), features.max(initial=-1) + 1)
    has = sparse.csr_array((counted, (stays, features)), shape)
    members = sparse.csr_array((np.ones(len(outcomes)), (outcomes, np.arange(len(outcomes)))))
    return (members @ has).toarray() / np.bincount(outcomes).clip(1)[:, None]


def _enough(outcomes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each outcome, [outcomes, 1]."""
    sizes = np.bincount(outcomes, weights)
    return np.where(sizes > sizes.sum() / 2, _OF_THE_MAJORITY, _OF_A_MINORITY)[:, None]


def _best(
    shares: np.ndarray, unexcused: np.ndarray, outcomes: np.ndarray, weights: np.ndarray, tried: int = 1
) -> tuple[int, float, int] | None:
    """The feature that gives most away, the share of an outcome's stays that has it, and that outcome."""
    sampled, sizes = np.bincount(outcomes), np.bincount(outcomes, weights)
    have = shares * sizes[:, None]  # in the whole cohort
    others, rest = have.sum(axis=0) - have, (sizes.sum() - sizes)[:, None]
    enough = _enough(outcomes, weights)
    telling = (unexcused >= enough) & (have >= _SURE * (have + others)) & (others <= _STRAY * rest)
    for outcome, feature in sorted(zip(*np.nonzero(telling), strict=True), key=lambda place: -shares[place]):
        counts = np.rint(shares[:, feature] * sampled)
        hits, misses, size, total = counts[outcome], counts.sum() - counts[outcome], sampled[outcome], len(outcomes)
        chance = _log_ways(size, hits) + _log_ways(total - size, misses) - _log_ways(total, hits + misses)
        if hits >= _FEWEST_STAYS and np.exp(chance) * shares.shape[1] * tried < _CHANCE:
            return int(feature), float(shares[outcome, feature]), int(outcome)
    return None


def _log_ways(among: float, chosen: float) -> float:
    return gammaln(among + 1) - gammaln(chosen + 1) - gammaln(among - chosen + 1)
