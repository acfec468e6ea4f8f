"""Categories and text: one level for all the spellings of a value."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from claimsift.reading.cells.arrays import matches_pattern, overwrite
from claimsift.reading.cells.distinct import ERROR_VALUES, DistinctCells, dictionary_encode
from claimsift.reading.cells.names import category_key, level_key, tidy_spelling
from claimsift.reading.columns.column import Column, ColumnType
from claimsift.reading.columns.evidence import CellCount, count_cells

# Printable ASCII that `tidy_spelling` leaves alone and that `category_key` only puts in lower case.
_WORDS = r"^[0-9A-Za-z](?:(?: ?[!-~])* ?[!-\-/-~])?$"
_DECIMAL_OR_BOOLEAN = r"^(?:[0-9]+[.,][0-9]*|(?i:true|false))$"


def _spelling(text: str) -> str:
    """The file's spelling, except where only the file's format decides it, as in 1.0 or TRUE."""
    spelling = tidy_spelling(text)
    if spelling.lower() in ("true", "false"):
        return spelling.lower()
    return category_key(spelling) if re.fullmatch(r"-?[0-9]+[.,][0-9]*", spelling) else spelling


def _key(text: str) -> str:
    key = category_key(text)
    return "" if key in ERROR_VALUES else key


def read_levels(cells: DistinctCells) -> tuple[np.ndarray, tuple[str, ...]]:
    """Each row's code, and the levels. A level takes its commonest spelling, then its first A-Z."""
    if not isinstance(cells.texts, list):
        return _read_many(cells)
    keys = [_key(text) for text in cells.texts]
    if len(keys) == 1:
        only = (_spelling(cells.texts[0]),) if keys[0] else ()
        return np.full(len(cells.codes), len(only) - 1, np.int32), only
    uses: dict[str, dict[str, int]] = {}
    # Rows are counted only where spellings compete.
    counts = cells.counts.tolist() if len(set(keys)) < len(keys) else [1] * len(keys)
    for key, text, count in zip(keys, cells.texts, counts, strict=True):
        spellings, spelling = uses.setdefault(key, {}), _spelling(text)
        spellings[spelling] = spellings.get(spelling, 0) + count
    codes = {key: code for code, key in enumerate(sorted(uses.keys() - {""}))}
    levels = tuple(max(sorted(uses[key]), key=uses[key].__getitem__) for key in codes)
    return np.array([codes.get(key, -1) for key in keys], np.int32).take(cells.codes), levels


def read_codes(cells: DistinctCells) -> tuple[np.ndarray, tuple[str, ...]]:
    """`read_levels` for codes, where each spelling is a level of its own."""
    spellings = [tidy_spelling(text) if _key(text) else "" for text in cells.at(range(len(cells)))]
    codes = {level: code for code, level in enumerate(sorted(set(spellings) - {""}))}
    values = np.array([codes.get(spelling, -1) for spelling in spellings], np.int32)
    return values.take(cells.codes), tuple(codes)


def _read_with_exact(
    cells: DistinctCells, exact: frozenset[str]
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Read levels as `read_levels` does, but give each `exact` spelling a level of its own."""
    spellings = enumerate(map(tidy_spelling, cells.at(range(len(cells)))))
    found = {place: spelling for place, spelling in spellings if spelling in exact}
    values, others = read_levels(cells.respelt(dict.fromkeys(found, "")))
    levels = sorted({*others, *found.values()}, key=lambda level: level_key(level, False, exact))
    codes = {level: code for code, level in enumerate(levels)}
    exact_codes = np.full(len(cells), -1, np.int32)
    exact_codes[list(found)] = [codes[spelling] for spelling in found.values()]
    other_codes = np.array([*(codes[level] for level in others), -1], np.int32)
    return np.maximum(other_codes[values], exact_codes.take(cells.codes)), tuple(levels)


def coded_column(kind: ColumnType, cells: DistinctCells) -> Column:
    if kind.exact_spellings:
        return Column(kind, *_read_with_exact(cells, frozenset(kind.exact_spellings)))
    return Column(kind, *(read_codes if kind.kind == "code" else read_levels)(cells))


def _read_many(cells: DistinctCells) -> tuple[np.ndarray, tuple[str, ...]]:
    """`read_levels` in Arrow, for a column of identifiers or notes."""
    texts: pa.Array = cells.texts
    keys, spellings = pc.ascii_lower(texts), texts
    # The patterns are slow, and have nothing to find in letters mixed with digits.
    odd = ~np.asarray(pc.ascii_is_alnum(texts)) | np.asarray(pc.ascii_is_alpha(texts))
    doubtful = texts.filter(odd)
    odd[odd] = ~matches_pattern(doubtful, _WORDS) | matches_pattern(doubtful, _DECIMAL_OR_BOOLEAN)
    if pc.any(pc.starts_with(keys, "0")).as_py():
        keys = pc.replace_substring_regex(keys, "^0+([0-9]+)$", r"\1")
    if odd.any():
        others = texts.filter(odd).to_pylist()
        keys = overwrite(keys, odd, [_key(text) for text in others])
        spellings = overwrite(texts, odd, [_spelling(text) for text in others])
    order = np.asarray(pc.sort_indices(keys))
    ranked = keys.take(order)
    filled = ranked[0].as_py() != ""
    new = np.append(filled, np.asarray(pc.not_equal(ranked[1:], ranked[:-1])))
    if not new[1:].all():
        _, same = dictionary_encode(spellings)
        uses = -np.bincount(same, cells.counts)[same]
        ranking = pa.table({"key": keys, "use": uses, "text": spellings})
        by = [(name, "ascending") for name in ranking.column_names]
        order = np.asarray(pc.sort_indices(ranking, sort_keys=by))
    codes = np.empty(len(order), np.int32)
    codes[order] = np.cumsum(new) - 1
    return codes.take(cells.codes), tuple(spellings.take(order[new]).to_pylist())


def error_cells(cells: DistinctCells) -> CellCount | None:
    """The cells that hold a spreadsheet's error value."""
    if isinstance(cells.texts, list):
        marked = [place for place, text in enumerate(cells.texts) if "#" in text]
    else:
        marked = np.flatnonzero(matches_pattern(cells.texts, r"^\s*#")).tolist()
    if not marked:
        return None
    found = zip(marked, cells.at(marked), strict=True)
    places = [place for place, text in found if category_key(text) in ERROR_VALUES]
    return count_cells(cells, np.isin(np.arange(len(cells)), places)) if places else None
