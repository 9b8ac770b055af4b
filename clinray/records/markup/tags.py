"""Patterns that tell the tags of HTML from a note's own angle brackets."""

BLOCKS = "html|body|p|div|ul|ol|li|table|tr|td|th|h[1-6]|pre|blockquote|section|dl|dt|dd"
TAGS = rf"{BLOCKS}|br|hr|b|i|u|em|strong|span|font|sub|sup|a|img|head|title|meta|link|style|script|tbody|thead|tfoot"
TAGS += "|caption|col|colgroup|center|small|big|s|del|ins|strike|code|label|input|header|footer|article|o:p"
TAGS += "|select|option|textarea"
_BARE = "nowrap|checked|selected|disabled|readonly|multiple|hidden|noshade"
ATTRIBUTES = rf"""(?:\s+[\w:-]+\s*=\s*(?:"[^"]*"|'[^']*'|[^\s<>]+)|\s+(?:{_BARE}))*\s*/?>"""
