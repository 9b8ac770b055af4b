"""Notes in RTF or HTML, or with their line breaks escaped, as the plain text that their readers saw."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.records.columns import with_column

_BLOCKS = "html|body|p|div|ul|ol|li|table|tr|td|th|h[1-6]|pre|blockquote|section|dl|dt|dd"
_TAGS = rf"{_BLOCKS}|br|hr|b|i|u|em|strong|span|font|sub|sup|a|img|head|title|meta|link|style|script|tbody|thead|tfoot"
_TAGS += "|caption|col|colgroup|center|small|big|s|del|ins|strike|code|label|input|header|footer|article|o:p"
_ATTRIBUTES = r"""(?:\s+[\w:-]+\s*=\s*(?:"[^"]*"|'[^']*'|[^\s<>]+)|\s+(?:nowrap|checked|hidden|noshade))*\s*/?>"""
_HTML = rf"(?i)</(?:{_TAGS})\s*>|<(?:br|p|div|html|li){_ATTRIBUTES}"
_NO_TAG = re.compile(rf"(?i)<(?![!?]|/?(?:{_TAGS}){_ATTRIBUTES})")
_RTF = r"^[\s\x{feff}]*\{\\rtf"
_HL7 = r"(?:\\\.br\\|(?:\\X0D\\)?\\X0A\\|\\X0D(?:0A)?\\)"
_PATH = r"(?<!\S)(?:[A-Z]:|\\)(?:\\[a-z]\w*)+"  # as Windows writes it
_HL7_SIGNS = {"F": "|", "S": "^", "T": "&", "R": "~", "E": "\\", "H": "", "N": ""}


def is_marked_up(texts: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Which texts `plain_text` may change. A backslash and n are a line break only in a text that has no other."""
    escaped = pc.and_not(pc.match_substring(texts, "\\n"), pc.match_substring_regex(texts, r"\n\s*\S"))
    return np.asarray(pc.or_(pc.match_substring_regex(texts, f"{_RTF}|{_HL7}|{_HTML}"), escaped).fill_null(False))


def may_hold_pictures(texts: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Until it is plain, such a text may be of any length and look encoded."""
    return np.asarray(pc.match_substring_regex(texts, f"{_RTF}|;base64,|(?i)<style").fill_null(False))


def plain_text(text: str) -> str:
    """The text that clinray reads, and that every offset refers to.

    >>> [plain_text(text) for text in (r"{\\rtf1 K < 3.5\\par Seen}", "<p>K <low</p><p>Seen</p>")]
    ['K < 3.5\\nSeen', 'K <low\\n\\nSeen']
    """
    if text.lstrip("\ufeff \t\r\n").startswith("{\\rtf"):
        return _of_rtf(text)
    if re.search(_HL7, text):
        text = re.sub(r"\\([FSTREHN])\\", lambda sign: _HL7_SIGNS[sign[1]], re.sub(_HL7, "\n", text))
    elif "\n" not in text.rstrip() and _has_escaped_breaks(re.sub(_PATH, "", text)):
        text = re.sub(r"(\\r)?\\n", "\n", text).replace("\\t", "\t")
    return _of_html(text) if re.search(_HTML, text) else text


def with_plain_text(notes: pa.Table) -> tuple[pa.Table, pa.Table]:
    """The notes as plain text, and the ids and new texts of those that this changed."""
    if not (marked := is_marked_up(texts := notes["text"].combine_chunks())).any():
        return notes, notes.select(["admission_id", "note_id", "text"])[:0]
    plain = pa.array(map(plain_text, texts.filter(marked).to_pylist()), texts.type)
    notes = with_column(notes, "text", pc.replace_with_mask(texts, marked, plain))
    return notes, notes.select(["admission_id", "note_id", "text"]).filter(pc.not_equal(notes["text"], texts))


def _has_escaped_breaks(text: str) -> bool:
    return text.count("\\n") > 1 or bool(re.search(r"\\n(?![a-z])|[.:;]\s?\\n", text))


def _of_rtf(text: str) -> str:
    from striprtf.striprtf import rtf_to_text

    if not text.rstrip("\0 \t\r\n").endswith("}"):
        raise InputError("a note in RTF is cut short; if its pieces are in several rows, add --column piece=NAME")
    try:
        found = rtf_to_text(text.lstrip("\ufeff"))
        return found.encode("utf-16", "surrogatepass").decode("utf-16").strip()  # RTF writes an emoji in two halves.
    except (UnicodeError, LookupError, ValueError):
        raise InputError("a note in RTF is damaged, or not in the code page that it names; export it again") from None


def _of_html(text: str) -> str:
    from inscriptis.css_profiles import CSS_PROFILES
    from inscriptis.html_engine import Inscriptis
    from inscriptis.model.config import ParserConfig
    from lxml import etree, html

    if not re.search(rf"(?i)</?(?:{_BLOCKS}){_ATTRIBUTES}", text):  # Plain text with a few tags keeps its own lines.
        text = re.sub(r"(?i)(<br\s*/?>)?\r?\n", "<br>", text)
    if not re.match(r"(?i)\s*<(\?xml|!doctype|html)", text):  # Such text may have a bare "<", as in "K <low".
        text = _NO_TAG.sub("&lt;", text)
    try:
        tree = html.document_fromstring(text.encode(), html.HTMLParser(encoding="utf-8", huge_tree=True))
        return Inscriptis(tree, ParserConfig(css=CSS_PROFILES["strict"])).get_text().replace("\xa0", " ").strip()
    except etree.ParserError:  # It has no content.
        return ""
    except RecursionError:
        raise InputError("a note in HTML has tags that are never closed, hundreds deep; export it again") from None
