"""A table that is shown on the page, and written as CSV and as LaTeX (booktabs)."""

import csv
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from clinray.report.page import cell
from clinray.report.spreadsheet import inert
from clinray.report.terminal import with_interval

_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "\n": " ", "\r": " "}
    | {"±": r"$\pm$", "–": "--"}
)


@dataclass(frozen=True)
class Estimate:
    """A score, shown with its interval if it has one and otherwise with its spread. CSV gives each part a column."""

    value: float | None
    low: float | None = None
    high: float | None = None
    sd: float | None = None
    style: str = ".3f"

    def __str__(self) -> str:
        if self.value is None:
            return "–"
        if self.low is None and self.sd is not None:
            return f"{self.value:{self.style}} ± {self.sd:{self.style}}"
        return with_interval(vars(self), self.style)


@dataclass(frozen=True)
class Table:
    name: str  # of its files
    caption: str
    columns: list[str]
    rows: list[list[Any]]
    labels: int = 1  # columns of text, before those of numbers

    def write(self, folder: Path, synthetic: bool) -> None:
        """A table can travel without its page, so one from synthetic data says so itself."""
        with (folder / f"{self.name}.csv").open("w", encoding="utf-8", newline="") as file:
            columns = self._csv_columns() + ([["data"] + ["synthetic"] * len(self.rows)] if synthetic else [])
            csv.writer(file).writerows([inert(value) for value in row] for row in zip(*columns, strict=True))
        (folder / f"{self.name}.tex").write_text(self._latex(" (synthetic data)" if synthetic else ""), "utf-8")

    def _csv_columns(self) -> list[list[Any]]:
        columns = []
        for name, values in zip(self.columns, zip(*self.rows, strict=True), strict=True):
            columns.append([name, *(getattr(value, "value", value) for value in values)])
            for part in ("low", "high", "sd"):
                parts = [getattr(value, part, None) for value in values]
                if any(value is not None for value in parts):
                    columns.append([f"{name} {part}", *parts])
        return columns

    def _latex(self, remark: str) -> str:
        head, *body = (
            " & ".join(str(cell(value)).translate(_LATEX) for value in row) + r" \\"
            for row in [self.columns, *self.rows]
        )
        alignment = "l" * self.labels + "r" * (len(self.columns) - self.labels)
        caption = (self.caption + remark).translate(_LATEX)
        opening = [r"\begin{table}", r"\centering", rf"\caption{{{caption}}}", rf"\begin{{tabular}}{{{alignment}}}"]
        closing = [r"\bottomrule", r"\end{tabular}", r"\end{table}", ""]
        return "\n".join([*opening, r"\toprule", head, r"\midrule", *body, *closing])
