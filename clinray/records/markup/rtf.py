"""RTF through striprtf, which ignores formatting. So whatever formatting changes the meaning is spelled out first."""

import re

from striprtf.striprtf import PATTERN, remove_pict_groups, rtf_to_text

from clinray.errors import InputError
from clinray.records.markup.symbols import TICKED, UNTICKED, in_font

_FONT = re.compile(r"(?i)\\f(\d+)(?:\\[a-z]+-?\d* ?|\{[^{}]*\})*\s*(Symbol|Wingdings)\s*[;{]")
_MEANINGFUL = re.compile(r"\\(?:striked?|deleted|super)(?![a-z])")
_FIELD = re.compile(r"\{\\field(?:[^{}]|\{(?:[^{}]|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\})*\})*\}")
_ASIDE = re.compile(r"\\(?:shp|shptxt|footnote)(?![a-z]) ?|\\\*\\shpinst(?![a-z]) ?")  # text boxes and footnotes


def rtf_text(text: str) -> str:
    bare = re.sub(r"\\[\\{}]", "", text)
    if bare.count("{") > bare.count("}") and not text.rstrip("\0 \t\r\n").endswith("}"):
        raise InputError("a note in RTF is cut short; if its pieces are in several rows, add --column piece=NAME")
    try:
        found = "\n".join(rtf_to_text(_spelled_out(own)).strip() for own in re.split(r"(?=\{\\rtf1)", text))
        return found.encode("utf-16", "surrogatepass").decode("utf-16").strip()  # RTF writes an emoji in two halves.
    except (UnicodeError, LookupError, ValueError):
        raise InputError("a note in RTF is damaged, or not in the code page that it names; export it again") from None


def _spelled_out(text: str) -> str:
    text = _ASIDE.sub("  ", _FIELD.sub(_answer, remove_pict_groups(text)))
    fonts = {number: name for number, name in _FONT.findall(text) if len(re.findall(rf"\\f{number}\b", text)) > 1}
    if not fonts and not _MEANINGFUL.search(text):
        return text
    groups, stand_in = [{"f": "", "struck": ""}], False

    def changed(token: re.Match[str]) -> str:
        nonlocal stand_in
        (word, number, code, _, brace, letter), state, is_spare = token.groups(), groups[-1], stand_in
        stand_in = False
        if brace == "{":
            groups.append(dict(state))
        elif brace and len(groups) > 1:
            groups.pop()
        elif word == "plain":
            state.update(f="", struck="")
        elif word == "f":
            state["f"] = fonts.get(number, "")
        elif word in ("strike", "striked", "deleted"):
            state["struck"] = "" if number == "0" else word
        elif word == "super" and token.string[token.end() :][:1].isdigit() and not state["struck"]:
            return f"{token[0].strip()} ^"
        elif (code or letter or (word == "u" and number)) and (state["struck"] or state["f"]):
            stand_in = word == "u"  # The letter after it is only for old readers.
            sign = letter or chr(int(code, 16) if code else int(number) % 0x10000)
            return "{}" if state["struck"] or is_spare else _escaped(in_font(sign, state["f"]))
        return token[0]

    return PATTERN.sub(changed, text)


def _answer(field: re.Match[str]) -> str:
    """What a box, a list or a symbol shows, which Word does not store as text."""
    if symbol := re.search(r'SYMBOL (\d+) \\\\f "([^"]*)"', text := field[0]):
        return _escaped(in_font(chr(int(symbol[1])), symbol[2]))
    given, usual = (re.search(rf"\\{name}(\d+)", text) for name in ("ffres", "ffdefres"))
    chosen = int(given[1]) if given and given[1] != "25" else int(usual[1]) if usual else 0  # 25 is "not set"
    if "FORMCHECKBOX" in text:
        return _escaped(TICKED if chosen else UNTICKED)
    options = re.findall(r"\\ffl ([^{}]*)", text)
    return f"{{{options[chosen]}}}" if chosen < len(options) else text


def _escaped(signs: str) -> str:
    return r"{\uc0" + "".join(rf"\u{ord(sign)} " for sign in signs) + "}"
