"""The wide path of tm-hgnn-plus: several simple models, each fitted in five inner folds, and one layer over them.

Ridge regressions, at a weak and at a strong penalty, are fitted on the text, on the openings of notes, on the numbers,
on an encoder's vectors, and on text and numbers together. Boosted trees and, for many labels, cues stand beside them.
A layer under the outcome's own loss, fitted on out-of-fold scores, weighs all these and the count of severity concepts,
which also calibrates them. What is linear is then kept as one matrix for each view.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from clinray.risk.features.corpus import Corpus
from clinray.risk.features.numbers import Numbers
from clinray.risk.features.sparse import dense
from clinray.risk.models.linear.ridge import FOLDS, Kernel, Regressions, inner_folds
from clinray.risk.models.linear.stack import fit_stack
from clinray.risk.models.linear.weights import Linear
from clinray.risk.models.scorer import Parts
from clinray.risk.models.tm_hgnn_plus.cues import Cues, commonness, held_out_scores, strengths_of
from clinray.risk.models.tm_hgnn_plus.trees import MOST_OUTPUTS, Trees
from clinray.risk.models.tm_hgnn_plus.views import Views
from clinray.risk.outcomes.labels import Labels
from clinray.risk.outcomes.outcome import Outcome, Slopes
from clinray.risk.settings import PlusSettings

_MANY_OUTPUTS = 64  # Past it there is one regression, since each costs as much as all else.
_BESIDE_TEXT = 0.5  # the weight of the numbers, where one regression has both
_FOR_TERMS_IN_TREES = 250  # stays in the smallest group of the outcome


@dataclass(frozen=True)
class Wide:
    linear: Linear
    trees: Trees | None = None
    cues: Cues | None = None

    @classmethod
    def fit(
        cls, views: Views, corpus: Corpus, outcome: Outcome, targets: np.ndarray, settings: PlusSettings, seed: int
    ) -> tuple[Self, np.ndarray]:
        """The model, which is the mean over inner folds, and each stay's out-of-fold outputs."""
        folds, terms, is_many = inner_folds(corpus, seed), views.terms, outcome.outputs > _MANY_OUTPUTS
        regressions = Regressions(views.named, *outcome.least_squares(targets), folds)
        penalties = [settings.weak_penalty, settings.strong_penalty][: 1 if is_many else 2]
        fits = [regressions.fit(kernel, penalties) for kernel in _kernels(views)[: 1 if is_many else None]]
        scores, grown, judged = [fit.held_out for fit in fits], None, targets
        if settings.trees and outcome.outputs <= MOST_OUTPUTS:
            has_enough = (
                outcome.outputs == 1 and np.bincount(outcome.groups(corpus.stays)[0]).min() >= _FOR_TERMS_IN_TREES
            )
            if grown := Trees.fit(views.table, terms if has_enough else None, outcome, targets, folds, seed):
                scores.append(grown[1][..., None])
        if cued := settings.cues and terms is not None and isinstance(outcome, Labels):
            scores.append(held_out_scores(terms, targets, folds))
            # A label that the other folds lack would teach the layer to favour whatever it has never seen.
            counts = np.stack([targets[folds != fold].any(axis=0) for fold in range(FOLDS)])
            judged = targets & counts[folds]
        severity = dense(views.named["severity"].whole()) if terms is not None else None
        stack = fit_stack(held_out := np.concatenate(scores, axis=2), outcome, judged, severity)
        linear = Linear.of(
            views.named, fits, stack.shares, stack.bias + (stack.shares[-1] * commonness(targets) if cued else 0)
        )
        if severity is not None:
            linear.weights["severity"] = stack.slopes[None]
        share = float(stack.shares[len(fits) * len(penalties)]) if grown else 0
        trees = replace(grown[0], share=share) if grown and share else None
        cues = Cues(strengths_of(terms, targets), stack.shares[-3:-1]) if cued else None
        return cls(linear, trees, cues), np.asarray(stack.outputs(held_out, severity), np.float32)

    @classmethod
    def restore(cls, arrays: Mapping[str, np.ndarray], outputs: int) -> Self:
        wide, trees, cues = (
            {key.removeprefix(part): arrays[key] for key in arrays if key.startswith(part)}
            for part in ("wide.", "trees.", "cues.")
        )
        return cls(
            Linear.restore(wide, outputs),
            Trees.restore(trees) if trees else None,
            Cues.restore(cues, outputs) if cues else None,
        )

    def arrays(self) -> dict[str, np.ndarray]:
        parts = {"wide": self.linear, "trees": self.trees, "cues": self.cues}
        return {f"{name}.{key}": array for name, part in parts.items() if part for key, array in part.arrays().items()}

    def outputs(self, views: Views) -> np.ndarray:
        outputs = self.linear.outputs(views.named)
        if self.trees:
            outputs = outputs + self.trees.outputs(views.table, views.terms)
        return outputs + self.cues.outputs(views.terms) if self.cues else outputs

    def explainer(self, views: Views, corpus: Corpus) -> Callable[[Slopes], Parts]:
        entries = self.linear.explainer(views.named)

        def explain(slopes: Slopes) -> Parts:
            parts = entries(slopes)
            of_numbers = Numbers.unhinged(parts["numbers"]) if "numbers" in parts else None
            if self.trees:
                by_trees, of_terms = self.trees.parts(views.table, views.terms, slopes)
                of_numbers = None if of_numbers is None else of_numbers + by_trees
                parts |= {} if of_terms is None else {"whole": parts["whole"] + of_terms}
            if self.cues:
                parts["whole"] = parts["whole"] + self.cues.parts(views.terms, slopes)
            return Parts(views.token_parts(corpus, parts), of_numbers)

        return explain


def _kernels(views: Views) -> list[Kernel]:
    """The widest first."""
    own = [name for name in views.named if name in ("whole", "characters")]
    text = {name: 1 / len(own) for name in own}
    others = {name: _BESIDE_TEXT for name in views.named if name in ("numbers", "encoder")}
    kernels = [
        text | others if text and others else {},
        text,
        *({name: 1.0} for name in views.named if name in ("opening", *others)),
    ]
    return [kernel for kernel in kernels if kernel]
