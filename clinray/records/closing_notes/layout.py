"""A note as its writer saw it, whatever an interface has made of its line breaks. Only for judging: offsets change."""

import html
import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_BLOCKS = r"br|p|div|h\d|li|ul|ol|t[rdh]|table|hr|title|head|body|section|paragraph|item|text|caption|pre|d[ltd]"
# Tags, escapes of C and of HL7, and the characters that exports put for a line's end.
_BREAK = re.compile(
    rf"(?i)</?(?:{_BLOCKS})\b[^<>]*>|\\{{1,2}}(?:r\\{{1,2}}n|[nr]|\.br\\|x0[ad]\\?|par\b)|_x000[ad]_|~(?!\d)|[¶\r\v\f\x85\u2028]"
)
_TAG = re.compile(r"(?i)<(style|script)\b[^<]*</\1>|</?[a-z][\w:]*(?:\s+[\w:-]+=[^<>]*)?\s*/?>|<[!?][^<>]*>|\\t")
_MAY_BE_MARKED_UP = re.compile(r"[<&\\~¶\r\v\f\x85\u2028\xa0’]|_x000")
GAP = r"(?:[\W_]|&nbsp;|\\[nr]|<[^<>]*>)+"  # between two words, in a text that is still marked up


def laid_out(text: str) -> str:
    r"""
    >>> laid_out("<h1>Plan</h1>Rest~Fluids\\nPt&#39;s <b>own</b> meds").split("\n")
    ['', 'Plan', 'Rest', 'Fluids', "Pt's  own  meds"]
    """
    if not _MAY_BE_MARKED_UP.search(text):
        return text
    text = html.unescape(text).replace("\r\n", "\n").replace("\xa0", " ").replace("’", "'")
    return _TAG.sub(" ", _BREAK.sub("\n", text))


def among(texts: pa.ChunkedArray, sieve: str, test: Callable[[str], bool]) -> np.ndarray:
    """Arrow's fast search passes over most texts, and `test` judges the rest, laid out."""
    found = np.array(pc.match_substring_regex(texts, sieve, ignore_case=True).fill_null(False))
    found[found] = [test(laid_out(text)) for text in texts.filter(found).to_pylist()]
    return found
