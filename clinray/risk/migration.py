"""Models of earlier formats, described anew so that today's code gives the probabilities that they gave."""

from typing import Any

VERSION = 2


def migrated(description: dict[str, Any]) -> dict[str, Any]:
    """The content of a model.json of any version up to `VERSION`, as that version has it."""
    if description["version"] == 1 and description["name"] == "tm-hgnn-plus":
        as_it_read = {"negation_cues": "no not without denies denied negative non never", "grouping_commas": True}
        description = description | {"settings": description["settings"] | as_it_read}
    return description | {"version": VERSION}
