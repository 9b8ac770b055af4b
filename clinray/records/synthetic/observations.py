"""What is seen at the bedside or in an image, by the state of an organ. The wording is in observations.yaml."""

from functools import cache

from clinray.records.synthetic.language import Blanks, content, wordings

_SAID = 0.9  # of a passage's lines after the first


def is_passage(name: str) -> bool:
    return name in content("observations")


def state_for(passage: str, states: dict[str, int]) -> int:
    return states.get(content("observations")[passage].get("organ"), 0)


def observed(passage: str, state: int, blanks: Blanks) -> str:
    draw, lines = blanks.random.random, _lines(passage, state)
    said = [line[int(draw() * len(line))] for number, line in enumerate(lines) if not number or draw() < _SAID]
    return " ".join(said).format_map(blanks)


@cache
def _lines(passage: str, state: int) -> list[list[str]]:
    """The wordings of each line."""
    lines = [line.split("//") for line in content("observations")[passage]["lines"].splitlines()]
    return [wordings(line[min(state, len(line) - 1)]) for line in lines]
