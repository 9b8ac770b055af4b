"""The benchmark's LSTM (Harutyunyan et al. 2019), which reads measurements and no text.

Each hour has each variable's last value so far, standardised, and a flag for whether it was measured in that hour. A
bidirectional layer is followed by a forward one, whose last state is classified.
"""

import json
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from torch import Tensor, nn

from clinray.errors import InputError
from clinray.records.columns import commonest_first
from clinray.risk.features.corpus import Corpus
from clinray.risk.features.runs import owners_of
from clinray.risk.features.vocabulary import Features, as_array
from clinray.risk.models.network import Network
from clinray.risk.training.trainable import Dropout

_MOST_VARIABLES, _MOST_STEPS = 64, 168
_ORDER = [("hours", "ascending"), ("value", "ascending")]  # so that the last value is the same in any order of rows


class StructuredLstm(Network):
    feature_kind, feature_settings = "events", ()

    @staticmethod
    def fit_features(settings: Any, train: Corpus, seed: int) -> Features:
        events = _measurements(train)
        if not len(events):
            raise InputError("the training stays have no numeric events; give an events table, or choose a text model")
        variables, scales = commonest_first(events["variable"])[:_MOST_VARIABLES], []
        for name in variables:
            values = np.sort(events["value"].filter(pc.equal(events["variable"], name)).to_numpy())
            values = values.clip(*np.quantile(values, [0.001, 0.999], method="nearest"))  # Charts hold wild values.
            scales.append([np.median(values), values.std() or 1])
        span = np.array([max(np.ceil(pc.max(events["hours"]).as_py()), 1)])
        arrays = {"variables": as_array(json.dumps(variables)), "scales": np.array(scales), "span": span}
        return Features.count(train, min_count=1).adding(**arrays)

    def build(self) -> None:
        hidden = self.settings.hidden
        self.first = nn.LSTM(2 * len(self.features.arrays["scales"]), hidden // 2, batch_first=True, bidirectional=True)
        self.second = nn.LSTM(hidden, hidden, batch_first=True)
        self.head = nn.Linear(hidden, self.outputs)

    def encode(self, corpus: Corpus) -> Tensor:
        """float32[S, steps, 2 * variables]. A step is an hour, unless training spanned more than a week."""
        arrays, events = self.features.arrays, _measurements(corpus).sort_by(_ORDER)
        names, span = pa.array(json.loads(arrays["variables"].tobytes())), arrays["span"][0]
        events = events.filter(pc.and_(pc.is_in(events["variable"], names), pc.less_equal(events["hours"], span)))
        steps, variables = int(min(span, _MOST_STEPS)), pc.index_in(events["variable"], names).to_numpy()
        stays = events["stay"].to_numpy()
        step = np.clip(np.ceil(events["hours"].to_numpy() * steps / span) - 1, 0, steps - 1).astype(np.int64)
        grid = np.zeros((len(corpus), steps, 2, len(names)), np.float32)
        centres, spreads = arrays["scales"][variables].T
        grid[stays, step, 0, variables] = np.clip((events["value"].to_numpy() - centres) / spreads, -5, 5)
        grid[stays, step, 1, variables] = 1
        for now in range(1, steps):
            np.copyto(grid[:, now, 0], grid[:, now - 1, 0], where=grid[:, now, 1] == 0)
        return self.tensor(grid).flatten(2)

    def forward(self, inputs: Tensor, rows: np.ndarray, dropout: Dropout) -> Tensor:
        return self.head(dropout(self.second(dropout(self.first(inputs[self.tensor(rows)])[0]))[0][:, -1]))


def _measurements(corpus: Corpus) -> pa.Table:
    """The timed events, each with its stay's position."""
    if (events := corpus.events) is None:
        raise InputError("structured-lstm needs events; give MIMIC-III's chart and lab events, or an events table")
    variables = pa.array([name for name, _ in events.names], pa.string()).take(events.variables)
    columns = {
        "stay": owners_of(events.offsets),
        "hours": pa.array(events.hours, from_pandas=True),
        "variable": variables,
    }
    return pa.table(columns | {"value": events.values.astype(np.float64)}).drop_null()
