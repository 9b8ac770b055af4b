"""What an export leaves in a note that no reader saw: HTML, and line breaks written as escapes."""

import html
import re

_BLOCKS = "p|br|div|li|ul|ol|tr|table|h[1-6]|hr|html|body|head|title"
_INLINE = "b|i|u|em|strong|span|font|sub|sup|td|th|tbody|thead|a"
_MARKUP = re.compile(
    rf"(?P<line></?(?:{_BLOCKS})(?: [^<>]{{0,300}})?/?>|\\\.br\\|\\X0[AD]\\|(?:\\r)?\\n(?![a-z]))"
    r"|(?P<touching>(?<=\w)[+-]ve\b)|(?P<result>[+-]ve\b)"
    rf"|</?(?:{_INLINE})(?: [a-z-]+=[^<>]{{0,300}})?/?>|(?P<entity>&(?:[a-z]{{2,6}}|#\d{{2,5}});)",
    re.IGNORECASE,
)


def readable(text: str) -> str:
    """`text` with its markup blanked out, so that every other character stays where it was.

    >>> readable("<p>K&lt;3</p>")
    '  \\nK   <3   \\n'
    """
    return _MARKUP.sub(_blank, text) if any(mark in text for mark in ("<", "\\", "&", "+ve", "-ve")) else text


def _blank(found: re.Match[str]) -> str:
    if found["touching"] or found["result"]:  # The sign is no token, so the word would lose it.
        return found[0][0].ljust(3) if found["touching"] else "pos" if found[0][0] == "+" else "neg"
    meant = "\n" if found["line"] else html.unescape(found[0]) if found["entity"] else ""
    return meant.rjust(len(found[0]))
