"""Models of earlier formats, described anew so that today's code gives the probabilities that they gave."""

from typing import Any

import numpy as np

VERSION = 3

# The settings that a model lacked up to each version, as it then behaved.
_LACKED: dict[tuple[int, str], dict[str, Any]] = {
    (1, "tm-hgnn-plus"): {"negation_cues": "no not without denies denied negative non never", "grouping_commas": True},
    (2, "tm-hgnn-plus"): {"characters": False, "trees": False, "cues": False},
    (2, "tfidf"): {"characters": False, "strength": None},
}


def migrated(
    description: dict[str, Any], weights: dict[str, np.ndarray]
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The content of a model.json of any version up to `VERSION`, and its weights, as that version has them."""
    version, name, settings = description["version"], description["name"], description["settings"]
    for since in range(version, VERSION):
        settings = settings | _LACKED.get((since, name), {})
    if version < 3 and name == "tfidf":  # Of two classes, the first's weights were all 0.
        scored = slice(1 if len(description["classes"]) == 2 else 0, None)
        weights = {"words": weights["weight"][:, scored], "bias": weights["bias"][scored]}
    return description | {"version": VERSION, "settings": settings}, weights
