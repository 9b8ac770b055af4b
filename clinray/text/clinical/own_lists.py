"""A hospital's own lexicon folder: YAML lists in the form of `lists/en/`, OMOP's vocabulary, or both."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from clinray.errors import InputError
from clinray.text.word_lists import list_names, parse_lists, read_lists

OMOP = "omop"  # beside the lists: a row of id, domain and names for each concept
REACHES = ("before", "list", "verb", "after", "either", "next", "clause", "person")  # of the cues in context.yaml
DOMAINS = ("Condition", "Drug", "Measurement", "Procedure")
_DRUG_CLASSES = ("Ingredient", "Brand Name")  # The other classes' names hold a strength or a form.
_LONGEST_NAME = 60  # characters; a longer name is a description that no note would use


def read_folder(folder: Path) -> dict[str, Any]:
    if not folder.is_dir():
        raise InputError(f"the lexicon {folder} is not a folder; check the path")
    files = {file.name.casefold(): file for file in sorted(folder.iterdir())}
    added: dict[str, Any] = {file.stem: _read_yaml(file) for file in files.values() if file.suffix in (".yaml", ".yml")}
    if "concept.csv" in files:
        added[OMOP] = _read_omop(files["concept.csv"], files.get("concept_synonym.csv"))
    if not added:
        raise InputError(f"the lexicon {folder} has no lists; add CONCEPT.csv, or YAML files such as shorthand.yaml")
    return added


def merged(built_in: dict[str, Any], added: dict[str, Any], where: str) -> dict[str, Any]:
    """One file's lists. Lists and runs of words grow, and a short form's meaning is replaced."""
    if where != "headings" and (unknown := added.keys() - built_in.keys()):
        raise InputError(f"the lexicon's {where}.yaml has no list {min(unknown)}; choose from {', '.join(built_in)}")
    lists = _merged(built_in, added, where)
    return lists | {key: f"{built_in[key]} {words}" for key, words in added.items() if isinstance(words, str)}


def _merged(built_in: Any, added: Any, where: str) -> Any:
    is_text = not isinstance(added, list) or all(isinstance(item, str) for item in added)
    if type(added) is not type(built_in) or not is_text:
        raise InputError(f"in the lexicon, {where} has another form than in clinray's own lists; follow those")
    if not isinstance(added, dict):
        return built_in + added if isinstance(added, list) else added
    empty = type(next(iter(built_in.values()), ""))()
    return built_in | {key: _merged(built_in.get(key, empty), own, f"{where}: {key}") for key, own in added.items()}


def _read_yaml(file: Path) -> dict[str, Any]:
    if file.stem not in list_names():
        raise InputError(f"the lexicon's {file.name} is not one of the lists; name it one of {', '.join(list_names())}")
    try:
        lists = parse_lists(file.read_text(encoding="utf-8-sig")) or {}
    except (yaml.YAMLError, UnicodeDecodeError, OSError):
        lists = None
    if not isinstance(lists, dict):
        raise InputError(f"the lexicon's {file.name} is not UTF-8 YAML with named lists; follow clinray's own")
    merged(read_lists(file.stem), lists, file.stem)  # so that a wrong form is refused before any work is done
    _check_keys(file.name, lists)
    if file.stem == "shorthand":
        _refuse_cues(lists.get("always", {}))
    if file.stem == "concepts":
        lists |= {kind: list(map(_tidy_names, lines)) for kind, lines in lists.items() if isinstance(lines, list)}
    return lists


def _refuse_cues(always: dict[str, str]) -> None:
    """Case is ignored, so NO for nitric oxide would turn every "no fever" into a fever."""
    states = [reaches for reaches in read_lists("context").values() if isinstance(reaches, dict)]
    cues = {cue for reaches in states for listed in reaches.values() for cue in listed}
    for form, meaning in always.items():
        if form.casefold() in cues and meaning:
            raise InputError(
                f'the lexicon would always spell out "{form}", which is also a word that denies, doubts or dates; '
                "list it under by_context, with the words that stand near it"
            )


def _tidy_names(line: str) -> str:
    """
    >>> _tidy_names("zorvexal=zvx")
    'zorvexal = zvx'
    """
    names = [name.strip() for name in line.split("=")]
    if not all(any(map(str.isalpha, name)) for name in names):
        raise InputError(f'the lexicon\'s concepts.yaml has a name with no letters in "{line}"; write NAME = SYNONYM')
    return " = ".join(names)


def _check_keys(name: str, lists: dict[str, Any]) -> None:
    """Some keys are more than names: sizes, frequencies, patterns, and what a cue governs."""
    units = lists.get("units", {}).values() if name.startswith("units") else ()
    try:
        for key in (*lists.get("frequencies", ()), *(size for sizes in units for size in sizes)):
            float(key)
        for pattern, meaning in lists.get("patterns", {}).items():
            re.compile(pattern).sub(meaning, "")
    except (ValueError, re.error):
        raise InputError(f"the lexicon's {name} has a size that is no number, or a pattern that is not valid") from None
    for cues in lists.values() if name.startswith("context") else ():
        if isinstance(cues, dict) and cues.keys() - set(REACHES):
            raise InputError(f"the lexicon's {name} lists cues under an unknown name; choose from {', '.join(REACHES)}")


def _read_omop(concepts: Path, synonyms: Path | None) -> list[list[str]]:
    found = {}
    for row in _rows(concepts, "concept_id", "concept_name", "domain_id"):
        named = row["domain_id"] != "Drug" or row.get("concept_class_id", "Ingredient") in _DRUG_CLASSES
        if row["domain_id"] in DOMAINS and named and not row.get("invalid_reason"):
            found[row["concept_id"]] = [row["concept_id"], row["domain_id"], row["concept_name"]]
    for row in _rows(synonyms, "concept_id", "concept_synonym_name") if synonyms else ():
        if row["concept_id"] in found and len(row["concept_synonym_name"]) <= _LONGEST_NAME:
            found[row["concept_id"]].append(row["concept_synonym_name"])
    return [row for row in found.values() if len(row) > 3 or len(row[2]) <= _LONGEST_NAME]


def _rows(file: Path, *needed: str) -> Iterator[dict[str, str]]:
    """Athena's files have tabs and no quoting, so a name may begin with a quote. Others have commas and quotes."""
    with file.open(encoding="utf-8-sig", errors="replace", newline="") as stream:
        header = stream.readline()
        form: dict[str, Any] = {"delimiter": "\t", "quoting": csv.QUOTE_NONE} if "\t" in header else {}
        names = next(csv.reader([header.casefold()], **form), [])
        if missing := [name for name in needed if name not in names]:
            raise InputError(f"the lexicon's {file.name} has no column {missing[0]}; give the file as OMOP defines it")
        try:
            yield from csv.DictReader(stream, names, restval="", **form)
        except csv.Error:
            raise InputError(f"the lexicon's {file.name} has a quote that is never closed; export it again") from None
