"""Which notes are not plain text, and the one way in which they become it."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.records.columns import with_column
from clinray.records.markup.tags import ATTRIBUTES, TAGS

_LONE_TAG = rf"(?i)<(?:br|p|div|html|li){ATTRIBUTES}"
_MAY_BE_HTML = rf"{_LONE_TAG}|</(?:{TAGS})\s*>"
_RTF = r"^[\s\x{feff}]*\{\\(?:E\\)?rtf"
_BREAK = r"(?:\\\.(?:br|sp ?\d*)\\|(?:\\X0D\\)?\\X0A\\|\\X0D(?:0A)?\\)"  # in HL7
_ESCAPE = re.compile(rf"({_BREAK})|\\([FSTREHN])\\|\\X((?:[0-9A-F]{{2}})+)\\|\\\.(?:in|ti|sk|fi|nf|ce) ?[+-]?\d*\\")
_PATH = r"(?<!\S)(?:[A-Z]:|\\)(?:\\[a-z]\w*)+"  # as Windows writes it
_HL7_SIGNS = {"F": "|", "S": "^", "T": "&", "R": "~", "E": "\\", "H": "", "N": ""}


def is_marked_up(texts: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Which texts `plain_text` may change. A backslash and n are a line break only in a text that has no other."""
    escaped = pc.and_not(pc.match_substring(texts, "\\n"), pc.match_substring_regex(texts, r"\n\s*\S"))
    return np.asarray(
        pc.or_(pc.match_substring_regex(texts, f"{_RTF}|{_BREAK}|{_MAY_BE_HTML}"), escaped).fill_null(False)
    )


def may_hold_pictures(texts: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Until it is plain, such a text may be of any length and look encoded."""
    return np.asarray(pc.match_substring_regex(texts, f"{_RTF}|;base64,|(?i)<style").fill_null(False))


def plain_text(text: str) -> str:
    """The text that clinray reads, and that every offset refers to.

    >>> [plain_text(text) for text in (r"{\\rtf1 K < 3.5\\par Seen}", "<p>K <low</p><p>Seen</p>")]
    ['K < 3.5\\nSeen', 'K <low\\n\\nSeen']
    """
    if re.search(_BREAK, text) or "{\\E\\rtf" in text:
        text = _ESCAPE.sub(_unescaped, text)
    if text.lstrip("\ufeff \t\r\n").startswith("{\\rtf"):
        from clinray.records.markup.rtf import rtf_text

        return rtf_text(text.lstrip("\ufeff"))
    if "\n" not in text.rstrip() and _has_escaped_breaks(re.sub(_PATH, "", text)):
        text = re.sub(r"(\\r)?\\n", "\n", text).replace("\\t", "\t")
    if _is_html(text):
        from clinray.records.markup.html import html_text

        return html_text(text)
    return text


def with_plain_text(notes: pa.Table) -> tuple[pa.Table, pa.Table]:
    """The notes as plain text, and the ids and new texts of those that this changed."""
    if not (marked := is_marked_up(texts := notes["text"].combine_chunks())).any():
        return notes, notes.select(["admission_id", "note_id", "text"])[:0]
    plain = pa.array(map(plain_text, texts.filter(marked).to_pylist()), texts.type)
    notes = with_column(notes, "text", pc.replace_with_mask(texts, marked, plain))
    return notes, notes.select(["admission_id", "note_id", "text"]).filter(pc.not_equal(notes["text"], texts))


def _unescaped(escape: re.Match[str]) -> str:
    if escape[3]:
        return bytes.fromhex(escape[3]).decode(errors="replace")
    return "\n" if escape[1] else _HL7_SIGNS.get(escape[2], "")


def _is_html(text: str) -> bool:
    """A note that only names a tag or two is not."""
    opened, closed = (set(re.findall(tag, text.lower())) for tag in (f"<({TAGS}){ATTRIBUTES}", rf"</({TAGS})\s*>"))
    return bool(opened & closed or re.search(_LONE_TAG, text))


def _has_escaped_breaks(text: str) -> bool:
    if re.search(r"[a-z]\\[a-mo-qsu-z][a-z]", text):  # as in "fever\chills\nausea"
        return False
    return text.count("\\n") > 1 or bool(re.search(r"\\n(?![a-z])|[.:;]\s?\\n", text))
