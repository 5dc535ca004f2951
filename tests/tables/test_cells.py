import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from credo.tables.cells import Cells, cells_of, text_of
from credo.tables.frames import Frame


def texts(cells):
    return [cells.texts[position] for position in cells.positions]


@pytest.mark.parametrize("index", ["int8", "uint8", "int16", "uint32", "int64"])
@pytest.mark.parametrize("count", [1, 126, 127, 128])
def test_any_slice_of_a_dictionary_keeps_its_blanks(index, count):
    drawn = np.random.default_rng(count).integers(-count // 3, count, 300)
    indices = pa.array(drawn.astype(index), mask=drawn < 0)
    column = pa.DictionaryArray.from_arrays(indices, [f"t{k}" for k in range(count)])
    for part in (column, column[3:], column[17:205], column[300:]):
        assert texts(cells_of(pa.chunked_array([part]))) == [t or "" for t in part.to_pylist()]


@pytest.mark.parametrize("kind", [np.int8, np.int32])
@pytest.mark.parametrize("codes", [[0, 1, 2, -1], [0, 1, -1, 3], [2, -2, 0, 1], [300, 1, 2, 3]])
def test_each_row_gets_the_code_of_its_text(kind, codes):
    out = np.empty(5, np.int16)
    Cells([*"abcd"], np.array([2, 0, 1, 1, 2], kind)).look_up(codes, out)
    assert out.tolist() == [codes[k] for k in (2, 0, 1, 1, 2)]


@pytest.mark.parametrize("dtype", [object, "category"])
@pytest.mark.parametrize(
    "values",
    [["b", "a", None, np.nan, "".join("ab"), "ab", ""], ["yes", 1, None], [2, 3, None], [None]],
)
def test_a_pandas_column_of_recurring_objects_reads_as_its_cells(dtype, values):
    frame = pd.DataFrame({"x": pd.Series(values * 400, dtype=object).astype(dtype)})[::-3]
    (batch,) = Frame(frame).batches([0])
    assert texts(cells_of(batch.arrays[0])) == ["" if pd.isna(v) else text_of(v) for v in frame.x]
