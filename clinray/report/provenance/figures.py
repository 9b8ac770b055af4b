"""The provenance report's pictures."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
from markupsafe import Markup

from clinray.provenance.copy_forward import LAST_DAY
from clinray.provenance.evaluation.paper_tables import NO_SOURCE
from clinray.report.page import INK, MUTED, PALETTE, drawing, image

_MOST_CATEGORIES, _MOST_SECTIONS, _MOST_GROUPS = 6, 11, 20
_OTHER, _UNSOURCED = "Other", "#d55e00"
_GAP = 0.045  # between bars, as a share of all the words; a label fits in it


def _short(label: str) -> str:
    return label if len(label) <= 38 else f"{label[:37]}…"


def flow_figure(flow: Mapping[str, Mapping[str, float]]) -> Markup | None:
    """Ribbons from note categories to summary sections, as wide as the words that they carry."""
    ribbons = {(category, section): words for category, row in flow.items() for section, words in row.items()}
    if not (total := sum(ribbons.values())):
        return None
    sides: list[dict[str, float]] = []
    for side, most in enumerate((_MOST_CATEGORIES, _MOST_SECTIONS)):
        sizes, merged = defaultdict[str, float](float), defaultdict[tuple[str, str], float](float)
        for ends, words in ribbons.items():
            sizes[ends[side]] += words
        kept = [name for name in sorted(sizes, key=sizes.__getitem__, reverse=True) if name != NO_SOURCE][:most]
        bars = dict.fromkeys([*kept, _OTHER, NO_SOURCE], 0.0)
        for ends, words in ribbons.items():
            name = ends[side] if ends[side] in bars else _OTHER
            merged[(name, ends[1]) if side == 0 else (ends[0], name)] += words
            bars[name] += words / total
        ribbons = merged
        sides.append({name: share for name, share in bars.items() if share})
    colours = dict(zip(sides[0], cycle([colour for colour in PALETTE if colour != _UNSOURCED])))
    colours |= {_OTHER: "#a9b4bf", NO_SOURCE: _UNSOURCED}
    along = np.linspace(0, 1, 40)
    with drawing(10.5, 2.6 + 0.24 * max(map(len, sides))) as figure:
        axes, tops = figure.subplots(), [{}, {}]  # type: ignore[var-annotated]
        for side, bars in enumerate(sides):
            top: float = -_GAP * (len(bars) - 1) / 2
            for name, share in bars.items():
                tops[side][name], x = top, (-0.012, 1)[side]
                axes.fill_between([x, x + 0.012], top, top + share, color=INK if side else colours[name], linewidth=0)
                label = f"{_short(name)}  {share:.0%}"
                axes.text((-0.025, 1.025)[side], top + share / 2, label, ha=("right", "left")[side], va="center")
                top += share + _GAP
        for category in sides[0]:
            for section in sides[1]:
                share, left, right = ribbons.get((category, section), 0) / total, tops[0][category], tops[1][section]
                edge = left + (right - left) * along**2 * (3 - 2 * along)
                axes.fill_between(along, edge, edge + share, color=colours[category], alpha=0.4, linewidth=0)
                tops[0][category], tops[1][section] = left + share, right + share
        axes.invert_yaxis()
        axes.set_axis_off()
        return image(figure, "The flow of words from note categories to summary sections")


def groups_figure(groups: Mapping[str, Mapping[str, Any]]) -> Markup | None:
    if not 1 < len(groups) <= _MOST_GROUPS:
        return None
    with drawing(7, 0.9 + 0.35 * len(groups)) as figure:
        axes = figure.subplots()
        for row, group in enumerate(groups.values()):
            flagged = group["flagged"]
            if flagged["low"] is not None:
                axes.hlines(row, 100 * flagged["low"], 100 * flagged["high"], color=PALETTE[0], linewidth=2)
            axes.plot(100 * flagged["value"], row, "o", color=PALETTE[0], clip_on=False)
        axes.set_yticks(range(len(groups)), list(map(_short, groups)), color=INK)
        axes.set(xlim=(0, None), ylim=(len(groups) - 0.5, -0.5), xlabel="Sentences flagged, % with 95% interval")
        return image(figure, "Each group's share of flagged sentences")


def copies_figure(shares: Mapping[str, Mapping[str, float]], by_day: bool) -> Markup | None:
    """The copied and template shares of each category's words, or each day's."""
    names = sorted(shares, key=int if by_day else lambda name: -shares[name]["words"])[:LAST_DAY]
    if not names:
        return None
    copied, template = (np.array([100 * shares[name][kind] for name in names]) for kind in ("copied", "template"))
    with drawing(5.6, 3.2) as figure:
        axes = figure.subplots()
        places = list(map(int, names)) if by_day else range(len(names))
        draw = axes.bar if by_day else axes.barh
        draw(places, copied, 0.75, label="Copied from an earlier note", color=PALETTE[0])
        draw(places, template, 0.75, copied, label="Template", color=MUTED, alpha=0.45)
        if by_day:
            axes.set_xticks(places, [f"{day}+" if day == LAST_DAY else str(day) for day in places])
            axes.set(xlabel="Day, from the admission's first note", ylabel="% of words", ylim=(0, 100))
        else:
            axes.set_yticks(places, list(map(_short, names)), color=INK)
            axes.set(xlabel="% of words", xlim=(0, 100), ylim=(len(names) - 0.5, -0.5))
        figure.legend(loc="outside upper center", ncols=2)
        return image(figure, f"Copied and template text by {'day' if by_day else 'category'}")
