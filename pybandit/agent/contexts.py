"""Convert a context, or that of another agent's decision, to an agent's features."""

import hashlib
import json
from collections.abc import Mapping
from math import isfinite
from typing import Any

import numpy as np

from pybandit.agent.checkpoint import AgentCheckpoint
from pybandit.agent.decision import Decision, Inputs
from pybandit.agent.labelled import Row, read_vector, to_row
from pybandit.errors import InputError
from pybandit.logs import Encoding
from pybandit.logs.encoding import validate_category


class ContextReader:
    """Reads contexts for one agent.

    Attributes:
        schema: The digest of the agent's encoding, as `Decision.schema` holds it.
        names: The checkpoint's, to which `read_vector` adds.
    """

    def __init__(self, checkpoint: AgentCheckpoint) -> None:
        self._policy, self._features = checkpoint.policy, checkpoint.problem.features
        self._encoding, self.names = checkpoint.encoding, checkpoint.names
        self.schema: str | None = None
        if self._encoding:
            text = json.dumps(self._encoding.to_dict())
            self.schema = hashlib.sha256(text.encode()).hexdigest()[:16]

    def read(self, context: Any) -> tuple[tuple[float, ...], Inputs]:
        """Return the features of any form of context, and its values by column if it has them."""
        encoding, names = self._encoding, self.names
        if context is None:
            if self._features and self._policy.reads_context:
                raise InputError(f"context is required: pass {self._features} features")
            return (0.0,) * self._features, ()
        if encoding:
            if isinstance(context, Mapping):
                return _encode(encoding, context)
            if (row := to_row("context", context)) and _has_columns(encoding, row):
                return _encode(encoding, row.to_dict("context"))
            names = {"context": encoding.names}
        vector = read_vector("context", context, self._features, names, "context")
        return tuple(vector.tolist()), ()

    def name_features(self, features: tuple[float, ...]) -> Inputs:
        """Recover the values by column from a context that was passed as a vector."""
        if self._encoding:
            return _decode(self._encoding, features)
        return tuple(zip(self.names.get("context", ()), features, strict=False))

    def translate(self, decision: Decision) -> tuple[float, ...]:
        """Return the context of a decision that may come from an agent with other features."""
        context, inputs = decision.context, dict(decision.inputs)
        if decision.schema is None and not self._encoding:
            return self.read(Row([*inputs], [*inputs.values()]))[0] if inputs else context
        # A decision of format version 1 has no id, and nothing to check but its length.
        if decision.schema == self.schema or decision.id is None:
            return context
        try:
            if self._encoding and inputs:
                return _encode(self._encoding, inputs)[0]
            if any(context):
                owner = "it" if self._encoding else "this agent"
                raise InputError(f"{owner} has no column names to match the features by")
            return self.read(None)[0]
        except InputError as error:
            if self._features and self._policy.may_read_context:
                cause = f"decision comes from an agent with an incompatible encoding: {error}"
                raise InputError(cause) from None
            return (0.0,) * self._features


def _has_columns(encoding: Encoding, row: Row) -> bool:
    """Whether `row` is labelled by column, and not by feature name or by position."""
    labels = set(row.labels)
    if any(isinstance(label, str) for label in labels):
        return labels != set(encoding.names)
    return labels.issuperset(encoding.columns)


def _encode(encoding: Encoding, context: Mapping[Any, Any]) -> tuple[tuple[float, ...], Inputs]:
    features, inputs = tuple(encoding.encode(context).tolist()), []
    for index, column in enumerate(encoding.columns):
        value = context[column]
        value = value.item() if isinstance(value, np.number | np.bool_) else value
        # JSON must be able to hold the value.
        if type(value) not in (str, int, bool) and not (type(value) is float and isfinite(value)):
            is_numeric = index < len(encoding.numeric)
            value = float(value) if is_numeric else validate_category(column, value)
        inputs.append((column, value))
    return features, tuple(inputs)


def _decode(encoding: Encoding, features: tuple[float, ...]) -> Inputs:
    """Invert the encoding, omitting each column whose features name no single category."""
    if features[0] != 1:
        return ()
    numeric = zip(encoding.numeric, features[1:], strict=False)
    inputs: list[Any] = [(spec.column, x * spec.scale + spec.mean) for spec, x in numeric]
    start = 1 + len(inputs)
    for spec in encoding.categorical:
        indicators = features[start : start + len(spec.categories)]
        if 1.0 in indicators and indicators.count(0.0) == len(indicators) - 1:
            inputs.append((spec.column, spec.categories[indicators.index(1.0)]))
        start += len(indicators) + spec.pooled
    return tuple(inputs)
