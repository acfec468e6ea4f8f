"""A data frame's columns as features, each of the kind that its values have."""

import numpy as np
import pandas as pd

from claimsift.columns.column import Column, ColumnType
from claimsift.features.inputs import Features, features_from, input_for
from claimsift.models.fit_inputs import check_magnitude

_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal")


def _column(name: str, cells: pd.Series) -> Column:
    """Numbers and dates as they are; anything else is a category."""
    cells = cells.infer_objects()
    if cells.dtype.kind in "mM":
        days = (cells - cells.min()) / pd.Timedelta(days=1)
        return Column(ColumnType(name, "number"), days.to_numpy(float, na_value=np.nan))
    if cells.dtype.kind in "iuf" or pd.api.types.infer_dtype(cells) in _NUMBERS:
        values = pd.to_numeric(cells).to_numpy(float, na_value=np.nan)
        if np.isinf(values).any():
            raise ValueError(f"Column {name} holds infinity. Use NaN for a blank.")
        check_magnitude(np.nan_to_num(values))
        return Column(ColumnType(name, "number"), values)
    codes, levels = pd.factorize(cells.astype(str).where(cells.notna()), sort=True)
    return Column(ColumnType(name, "category"), codes, tuple(levels))


def frame_features(frame: pd.DataFrame, names: list[str]) -> Features:
    columns = {name: _column(name, frame.iloc[:, at]) for at, name in enumerate(names)}
    return features_from(columns, [input_for(column) for column in columns.values()])
