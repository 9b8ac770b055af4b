"""Fonts whose letters are other signs. Read as it is stored, 50 µg in the Symbol font would be 50 mg."""

TICKED, UNTICKED = "☒", "☐"
_SIGNS = {
    "symbol": dict(zip("abgdDklmsW£³±°´¸¹»®¬\xad¯·", "αβγδΔκλµσΩ≤≥±°×÷≠≈→←↑↓•", strict=True)),
    "wingdings": dict.fromkeys("þýx", TICKED) | dict.fromkeys("¨oq", UNTICKED) | {"ü": "✓", "à": "→", "§": "•"},
}


def in_font(text: str, font: str) -> str:
    """Word also stores such a letter at its code plus 0xF000."""
    signs = _SIGNS.get(font.strip("'\" ").lower())
    plain = (chr(ord(letter) - 0xF000) if "\uf020" <= letter <= "\uf0ff" else letter for letter in text)
    return "".join(signs.get(letter, letter) for letter in plain) if signs else text
