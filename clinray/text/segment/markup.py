"""What an export leaves in a note that no reader saw: HTML, and line breaks written as escapes."""

import html
import re

_BLOCKS = "p|br|div|li|ul|ol|tr|table|h[1-6]|hr|html|body|head|title"
_INLINE = "b|i|u|em|strong|span|font|sub|sup|td|th|tbody|thead|a"
_MARKUP = re.compile(
    rf"(?P<line></?(?:{_BLOCKS})(?: [^<>]{{0,300}})?/?>|\\\.br\\|\\X0[AD]\\|(?:\\r)?\\n(?![a-z]))"
    rf"|</?(?:{_INLINE})(?: [a-z-]+=[^<>]{{0,300}})?/?>|(?P<entity>&(?:[a-z]{{2,6}}|#\d{{2,5}});)",
    re.IGNORECASE,
)


def readable(text: str) -> str:
    """`text` with its markup blanked out, so that every other character stays where it was.

    >>> readable("<p>K&lt;3</p>")
    '  \\nK   <3   \\n'
    """
    return _MARKUP.sub(_blank, text) if "<" in text or "\\" in text or "&" in text else text


def _blank(found: re.Match[str]) -> str:
    meant = "\n" if found["line"] else html.unescape(found[0]) if found["entity"] else ""
    return meant.rjust(len(found[0]))
