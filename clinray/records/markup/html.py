"""HTML through inscriptis, after whatever formatting changes the meaning has been spelled out."""

import re

from inscriptis.css_profiles import CSS_PROFILES
from inscriptis.html_engine import Inscriptis
from inscriptis.model.config import ParserConfig
from lxml import etree, html

from clinray.errors import InputError
from clinray.records.markup.symbols import TICKED, UNTICKED, in_font
from clinray.records.markup.tags import ATTRIBUTES, BLOCKS, TAGS

_NO_TAG = re.compile(rf"(?i)<(?![!?]|/?(?:{TAGS}){ATTRIBUTES})")
_FONT = re.compile(r"(?i)(?:^|font-family:\s*)['\"]?(symbol|wingdings)['\"]?\s*(?:[;,]|$)")
_MEANINGFUL = "//s|//del|//strike|//sup|//input|//select|//paragraph|//item|//*[@style or @face]"


def html_text(text: str) -> str:
    if not re.search(rf"(?i)</?(?:{BLOCKS}){ATTRIBUTES}", text):  # Plain text with a few tags keeps its own lines.
        text = re.sub(r"(?i)(<br\s*/?>)?\r?\n", "<br>", text)
    if not re.match(r"(?i)\s*<(\?xml|!doctype|html)", text):  # Such text may have a bare "<", as in "K <low".
        text = _NO_TAG.sub("&lt;", text)
    try:
        tree = html.document_fromstring(text.encode(), html.HTMLParser(encoding="utf-8", huge_tree=True))
        for element in tree.xpath(_MEANINGFUL):
            _spell_out(element)
        return Inscriptis(tree, ParserConfig(css=CSS_PROFILES["strict"])).get_text().replace("\xa0", " ").strip()
    except etree.ParserError:  # It has no content.
        return ""
    except RecursionError:
        raise InputError("a note in HTML has tags that are never closed, hundreds deep; export it again") from None


def _spell_out(element: html.HtmlElement) -> None:
    style, shown = element.get("style", ""), None
    if element.tag in ("s", "del", "strike") or "line-through" in style:
        shown = ""
    elif element.tag == "sup" and (element.text or "")[:1].isdigit():
        element.text = f"^{element.text}"
    elif element.tag == "input" and element.checkable:
        shown = f" {TICKED if element.checked else UNTICKED} "
    elif element.tag == "input":
        shown = f" {element.get('value', '')} " * (element.type in ("text", "number", "date"))
    elif element.tag == "select":
        shown = " ".join(["", *(own.text_content() for own in element.xpath(".//option[@selected]")), ""])
    elif element.tag in ("paragraph", "item"):  # as CDA names them
        element.tag = "div"
    elif font := _FONT.search(element.get("face") or style):
        shown = in_font(element.text_content(), font[1])
    if shown is not None:
        element[:], element.text = [], shown
