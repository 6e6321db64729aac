"""Decoding stored records."""

import numpy as np

from pybandit.logs import read_log

from support.sample_logs import ROLES, make_frame


def test_chunks_have_dtypes_and_memory_layout_of_kernels():
    rows = next(
        read_log(make_frame(), **ROLES | {"propensity": "p"}, context=["c", "x"]).iter_chunks()
    )
    arrays = rows.values, rows.indices, rows.actions, rows.rewards, rows.propensities
    assert [array.dtype.name for array in arrays] == ["float64", "int32", "int64", *["float64"] * 2]
    assert all(array.flags.c_contiguous and array.flags.aligned for array in arrays)
    assert rows.indices.shape == (200, 3)
    assert (np.diff(rows.indices) > 0).all()
