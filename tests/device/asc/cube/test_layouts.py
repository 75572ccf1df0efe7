import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from support.cube import laid_out, nz_index, zn_index, zz_index

from pyshmem.fabric.pointers import as_pointer
from pyshmem.machine.cube import store
from pyshmem.machine.layouts import nd, nz, zn, zz

sides = st.integers(1, 50)


@given(st.sampled_from(["nd", "nz", "zz", "zn"]), sides, sides, st.sampled_from([8, 16, 32]), st.booleans(), st.data())
def test_any_window_of_any_layout_reaches_exactly_its_own_elements(name, rows, columns, line, transposed, data):
    layout, index = {
        "nd": (nd(rows, columns, columns + 3), lambda r, c: r * (columns + 3) + c),
        "nz": (nz(rows, columns, line), lambda r, c: nz_index(r, c, rows, line)),
        "zz": (zz(rows, columns, line), lambda r, c: zz_index(r, c, columns, line)),
        "zn": (zn(rows, columns, line), lambda r, c: zn_index(r, c, columns, line)),
    }[name]
    layout = layout.transposed() if transposed else layout
    top, left = (data.draw(st.integers(0, size - 1)) for size in layout.shape)
    high, wide = (data.draw(st.integers(1, size - at)) for size, at in zip(layout.shape, (top, left), strict=True))
    window, matrix = layout.window(top, left, high, wide), np.arange(high * wide).reshape(high, wide)

    def place(r, c):
        return index(left + c, top + r) if transposed else index(top + r, left + c)

    memory = np.full(64 * 64, -1)
    expected = laid_out(matrix, place, memory)
    views = [region.view(True) for region in window.regions(as_pointer(memory, "memory"))]
    store(window, matrix, views)
    np.testing.assert_array_equal(memory, expected)
    np.testing.assert_array_equal(window.gather(views, memory.dtype), matrix)
    assert window.offset(high - 1, wide - 1) == place(high - 1, wide - 1)
