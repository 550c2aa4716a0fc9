"""Kernel ridge regression with a Gaussian kernel, which accepts more samples after a fit.

The solver is a blocked Cholesky factorisation. LAPACK's needs all the samples at the start and
cannot be cancelled, and SciPy's wrapper holds the GIL.
"""

from dataclasses import dataclass, field

import numpy as np

from contourmap.core.arrays import FloatArray
from contourmap.core.progress import ProgressCallback, ignore_progress

BLOCK_SIZE = 192
"""Rows per block of the factor."""


def compute_squared_distances(first: FloatArray, second: FloatArray) -> FloatArray:
    """Return the squared Euclidean distances (m, n) between the rows of (m, d) and (n, d)."""
    distances: FloatArray = (-2 * first) @ second.T
    distances += np.vecdot(first, first)[:, None]
    distances += np.vecdot(second, second)
    return np.maximum(distances, 0, out=distances)


def compute_rbf_kernel(
    features: FloatArray, centers: FloatArray, kernel_width: float, center_squared_norms: FloatArray
) -> FloatArray:
    """Return exp(−‖x − c‖² / `kernel_width`) (m, n), for `features` (m, d) and `centers` (n, d)."""
    exponents: FloatArray = (features * (2 / kernel_width)) @ centers.T
    exponents -= np.vecdot(features, features)[:, None] / kernel_width
    exponents -= center_squared_norms / kernel_width
    return np.exp(exponents, out=exponents)


@dataclass(frozen=True, eq=False)
class _FactorBlock:
    """Consecutive rows of the factor L, where L·Lᵀ = kernel + regularization·I."""

    rows: slice
    left: FloatArray  # the columns left of the diagonal block
    diagonal_inverse: FloatArray
    forward_solution: FloatArray  # these rows of L⁻¹·targets


@dataclass
class KernelRidgeSolver:
    kernel_width: float
    regularization: float
    _blocks: list[_FactorBlock] = field(default_factory=list)

    def extend_fit(
        self,
        features: FloatArray,
        new_targets: FloatArray,
        progress: ProgressCallback = ignore_progress,
    ) -> FloatArray:
        """Add b samples, and return the weights (n + b, k) of all the samples.

        `features` (n + b, d) holds the n samples of earlier calls, then the new ones, whose
        targets are `new_targets` (b, k).
        """
        total_count = len(features)
        previous_count = total_count - len(new_targets)
        squared_norms = np.vecdot(features, features)
        for start in range(previous_count, total_count, BLOCK_SIZE):
            progress((start**3 - previous_count**3) / (total_count**3 - previous_count**3))
            stop = min(start + BLOCK_SIZE, total_count)
            kernel = compute_rbf_kernel(
                features[start:stop], features[:stop], self.kernel_width, squared_norms[:stop]
            )
            self._append_block(kernel, new_targets[start - previous_count : stop - previous_count])
        weights = np.vstack([block.forward_solution for block in self._blocks])
        for block in reversed(self._blocks):
            progress(1)
            weights[block.rows] = block.diagonal_inverse.T @ weights[block.rows]
            weights[: block.rows.start] -= block.left.T @ weights[block.rows]
        return weights

    def _append_block(self, kernel: FloatArray, targets: FloatArray) -> None:
        """Factorise b more rows (b, n + b) of the kernel matrix, which are overwritten."""
        row_count, column_count = kernel.shape
        for block in self._blocks:
            residual = kernel[:, block.rows] - kernel[:, : block.rows.start] @ block.left.T
            kernel[:, block.rows] = factor_columns = residual @ block.diagonal_inverse.T
            targets = targets - factor_columns @ block.forward_solution
        left, diagonal = np.hsplit(kernel, [column_count - row_count])
        schur_complement = diagonal - left @ left.T + self.regularization * np.eye(row_count)
        inverse = np.linalg.inv(np.linalg.cholesky(schur_complement)).astype(kernel.dtype)
        rows = slice(column_count - row_count, column_count)
        self._blocks.append(_FactorBlock(rows, left, inverse, inverse @ targets))
