"""The rows of an SVM's problem, kept so that the solver's three products with them are quick.

Most indicators of categories seldom leave one value. Such columns are held sparse, and since a
Gram matrix costs the square of the dense columns, that saves most of the work.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

# A block of rows stays in the processor's cache between its scaling and its product.
_BLOCK_CELLS = 2**16
# A smaller matrix gains nothing from another form, and a larger one is not worth a second copy.
_MIN_CELLS, _MAX_COPIED_CELLS = 2**16, 2**23
# A column is held sparse if under 12% of about 400 sampled rows differ from its median. That is
# done only if at least 12 columns qualify.
_SAMPLED_ROWS, _SPARSE_SHARE, _MIN_SPARSE_COLUMNS = 400, 0.12, 12


@dataclass(frozen=True)
class RowMatrix:
    """A matrix whose columns are split into a `dense` part followed by a `sparse` part.

    Side by side they equal `(rows − shift)[:, order]`, where `rows` is the original matrix. `shift`
    turns each sparse column's usual value into 0. `sparse` is None if all columns are dense.
    """

    dense: np.ndarray
    sparse: csr_array | None
    order: np.ndarray
    shift: np.ndarray

    @property
    def is_large(self) -> bool:
        return len(self.dense) * len(self.order) > _MIN_CELLS

    @cached_property
    def single(self) -> "RowMatrix":
        """The same in single precision, which halves each pass over the rows."""
        if self.dense.size > _MAX_COPIED_CELLS:
            return self
        sparse = None if self.sparse is None else self.sparse.astype(np.float32)
        return replace(self, dense=self.dense.astype(np.float32), sparse=sparse)

    @cached_property
    def _by_column(self) -> csr_array:
        assert self.sparse is not None
        return self.sparse.T.tocsr()

    @cached_property
    def squared_lengths(self) -> np.ndarray:
        lengths = np.einsum("ij,ij->i", self.dense, self.dense)
        return lengths if self.sparse is None else lengths + self.sparse.power(2).sum(axis=1)

    def times(self, coef: np.ndarray) -> np.ndarray:
        """Return each row's product with `coef`."""
        coef, width = coef.astype(self.dense.dtype, copy=False), self.dense.shape[1]
        products = self.dense @ coef[:width]
        return products if self.sparse is None else products + self.sparse @ coef[width:]

    def weighted_sum(self, weights: np.ndarray) -> np.ndarray:
        """Return Σ weight·row."""
        weights = weights.astype(self.dense.dtype, copy=False)
        total = weights @ self.dense
        return total if self.sparse is None else np.concatenate([total, self._by_column @ weights])

    def gram(self, weights: np.ndarray, precision: type) -> np.ndarray:
        """Return Σ weight·(row, 1)(row, 1)ᵀ, multiplying dense columns in this precision."""
        count, width = self.dense.shape
        roots: np.ndarray = np.sqrt(weights).astype(precision, copy=False)
        step = max(512, _BLOCK_CELLS // (width + 1))
        buffer: np.ndarray = np.empty((min(step, count), width), precision)
        matrix = np.zeros(2 * (len(self.order) + 1,))
        for start in range(0, count, step):
            part = roots[start : start + step, None]
            block = np.multiply(self.dense[start : start + step], part, out=buffer[: len(part)])
            matrix[:width, :width] += block.T @ block
            matrix[-1, :width] += part[:, 0] @ block
        if self.sparse is not None:
            weighted = self._by_column.copy()
            weighted.data *= weights[weighted.indices]
            matrix[width:-1, :width] = weighted @ self.dense
            matrix[:width, width:-1] = matrix[width:-1, :width].T
            matrix[width:-1, width:-1] = (weighted @ self.sparse).toarray()
            matrix[-1, width:-1] = self._by_column @ weights
        matrix[:-1, -1], matrix[-1, -1] = matrix[-1, :-1], weights.sum()
        return matrix

    def restored(self, coef: np.ndarray, intercept: float) -> tuple[np.ndarray, float]:
        """Convert a hyperplane on the shifted, reordered columns to one on the original columns."""
        coef = coef[np.argsort(self.order)]
        return coef, float(intercept - self.shift @ coef)


def row_matrix(rows: np.ndarray) -> RowMatrix:
    """Wrap the rows, holding nearly constant columns sparse if there are enough of them."""
    count, width = rows.shape
    all_dense = RowMatrix(rows, None, np.arange(width), np.zeros(width))
    if not all_dense.is_large:
        return all_dense
    sampled = rows[:: max(count // _SAMPLED_ROWS, 1)]
    medians = np.partition(sampled[::4], len(sampled) // 8, axis=0)[len(sampled) // 8]
    is_sparse = (sampled != medians).mean(axis=0) < _SPARSE_SHARE
    if is_sparse.sum() < max(_MIN_SPARSE_COLUMNS, width / 3):
        return all_dense
    row, column = np.divmod(np.flatnonzero((rows != medians) & is_sparse), width)
    starts = np.searchsorted(row, np.arange(count + 1))
    cells = rows[row, column] - medians[column], (is_sparse.cumsum() - 1)[column], starts
    return RowMatrix(
        rows.compress(~is_sparse, axis=1),
        csr_array(cells, shape=(count, int(is_sparse.sum()))),
        np.argsort(is_sparse, kind="stable"),
        medians * is_sparse,
    )
