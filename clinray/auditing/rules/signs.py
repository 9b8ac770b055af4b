"""Signs, which tokens leave out: a copy can turn <0.01 into >0.01, +500 into -500, or HIV- into HIV+."""

import re
from collections.abc import Iterator

from clinray.auditing.differences import NEGATION, NUMBER
from clinray.provenance.links import COPIED, Link
from clinray.text.segment.sentences import Prose

_SIGNED = re.compile(r"(?<![\w-])[<>+-]\d|[<>] ?\d|[^\W\d][+-](?![\w+-])")
_OPPOSITES = {"<": ">", ">": "<", "+": "-", "-": "+"}


def _signed(prose: Prose, token: int) -> Iterator[tuple[int, str, str]]:
    """What a changed sign would differ in, the sign, and a pattern for the token with it."""
    text, start, end = prose.texts[prose.note_of(token)], prose.tokens.starts[token], prose.tokens.ends[token]
    word, before, after = re.escape(text[start:end]), text[max(start - 2, 0) : start].rstrip()[-1:], text[end : end + 1]
    if before in _OPPOSITES and text[start].isdigit():
        yield NUMBER, before, rf"{re.escape(before)} ?{word}\b"
    if after in ("+", "-") and not text[end + 1 : end + 2].isalnum():
        yield NEGATION, after, rf"\b{word}{re.escape(after)}(?!\w)"


def changed_signs(prose: Prose, links: list[Link], sources: list[str]) -> Iterator[tuple[int, int, int]]:
    """The reason and both tokens of each sign that a copy reversed, unless some source has it as it stands."""
    for link in links:
        first, last = prose.tokens.starts[link.start], prose.tokens.ends[link.end - 1]
        text = prose.texts[prose.note_of(link.start)]
        if link.kind != COPIED or not _SIGNED.search(text, max(first - 2, 0), last + 2):
            continue
        for ours, theirs in zip(range(link.start, link.end), range(link.source_start, link.source_end), strict=False):
            for reason, sign, pattern in _signed(prose, ours):
                reversed_ = any(found[:2] == (reason, _OPPOSITES[sign]) for found in _signed(prose, theirs))
                if reversed_ and not any(re.search(pattern, text, re.IGNORECASE) for text in sources):
                    yield reason, ours, theirs
