"""What a user can say about how their files are to be read. Imports nothing heavy."""

import codecs
import re
from collections.abc import Mapping
from typing import Literal
from zoneinfo import available_timezones

from pydantic import Field, field_validator

from clinray.settings import Settings

_TABLES = ("notes", "stays", "events")


def column_key(name: str) -> str:
    """A header as clinray spells it.

    >>> column_key(" Note ID ")
    'note_id'
    """
    return re.sub(r"[\s_-]+", "_", name.strip("\ufeff \t\xa0")).casefold()


def _split(pairs: list[str]) -> list[list[str]]:
    return [pair.split("=", 1) for pair in pairs]


class ReadOptions(Settings):
    table: list[str] = Field([], description="OURS=THEIRS: read your files THEIRS (* for any text) as the table OURS")
    column: list[str] = Field([], description="OURS=THEIRS: read your column THEIRS as OURS; repeatable")
    category: list[str] = Field([], description="OURS=THEIRS: read your note category THEIRS as OURS; repeatable")
    encoding: str = Field("utf-8", description="of CSV and JSON Lines files, such as cp1252 or utf-16")
    date_order: Literal["day-first", "month-first"] | None = Field(None, description="settles dates like 01/02/2024")
    timezone: str | None = Field(None, description="of times that name none, such as America/New_York")

    no_quoting: bool = Field(False, description="quotation marks in delimited text are just text, as in some TSV")
    later_deaths: Literal["in-hospital", "after-discharge"] | None = Field(
        None, description="what a death_time some days after a stay's end is, where stays has no label"
    )

    @field_validator("table", "column", "category")
    @classmethod
    def _are_pairs(cls, pairs: list[str]) -> list[str]:
        if not all(re.fullmatch(r"[^=]*[^=\s][^=]*=.*\S.*", pair) for pair in pairs):
            raise ValueError("write it as OURS=THEIRS, such as text=note_body")
        return pairs

    @field_validator("table")
    @classmethod
    def _are_plain_tables(cls, pairs: list[str]) -> list[str]:
        if not all(column_key(ours) in _TABLES for ours, _ in _split(pairs)):
            raise ValueError(f"OURS is one of {', '.join(_TABLES)}")
        return pairs

    @field_validator("encoding")
    @classmethod
    def _is_an_encoding(cls, encoding: str) -> str:
        try:
            return codecs.lookup(encoding).name
        except LookupError:
            raise ValueError("no such encoding; try cp1252, latin-1 or utf-16") from None

    @field_validator("timezone")
    @classmethod
    def _is_a_zone(cls, zone: str | None) -> str | None:
        if zone is not None and zone not in available_timezones():
            raise ValueError("no such zone; give a name such as UTC or America/New_York")
        return zone

    def files_of(self, table: str) -> list[str]:
        """The patterns that name a table's files."""
        return [theirs.strip() for ours, theirs in _split(self.table) if column_key(ours) == table]

    @property
    def columns(self) -> list[tuple[str, str]]:
        """(ours, theirs) pairs of column keys."""
        return [(column_key(ours), column_key(theirs)) for ours, theirs in _split(self.column)]

    @property
    def no_patient_returns(self) -> bool:
        """Whether the user has said that each admission is a patient of its own."""
        return ("patient_id", "admission_id") in self.columns

    @property
    def categories(self) -> dict[str, str]:
        """Our name for each of their categories, by its key."""
        return {column_key(theirs): ours.strip() for ours, theirs in _split(self.category)}

    def mappings(self) -> dict[str, list[str]]:
        """What a model keeps of how its data was read."""
        return {"table": self.table, "column": self.column, "category": self.category}

    def over(self, earlier: Mapping[str, list[str]]) -> "ReadOptions":
        """These options, with those of the `earlier` mappings that they do not speak against."""
        before, tables = ReadOptions.parse(earlier), {column_key(ours) for ours, _ in _split(self.table)}
        columns = {name for pair in self.columns for name in pair}
        kept = {
            "table": [pair for pair in before.table if column_key(pair.split("=")[0]) not in tables],
            "column": [
                pair for pair, (ours, _) in zip(before.column, before.columns, strict=True) if ours not in columns
            ],
            "category": before.category,  # Of two for one category, the later holds.
        }
        own = {name: getattr(self, name) for name in ReadOptions.model_fields}
        return ReadOptions(**own | {name: [*kept[name], *own[name]] for name in kept})
