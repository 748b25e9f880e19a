import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ctaseg.images.voxels import SparseValues


@given(st.integers(0, 10_000), st.floats(0, 1), st.integers(0, 9))
def test_sparse_values_read_as_the_dense_array(seed, share, count):
    rng = np.random.default_rng(seed)
    dense = rng.random((3, 4, 5), np.float32) * (rng.random((3, 4, 5)) < share)
    sparse = SparseValues(dense.shape, np.argwhere(dense), dense[dense != 0])
    asked = rng.integers(0, dense.shape, (count, 2, 3))
    assert np.array_equal(sparse.at(asked), dense[*np.moveaxis(asked, -1, 0)])
