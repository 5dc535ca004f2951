import pytest
from models import AB, binary

import credo


def test_a_root_takes_the_table_that_explains_it():
    merged = credo.Network({"B": binary([0.5]), "C": binary([1, 0], "B")}).merge(credo.Network(AB))
    assert merged.probability("C") == pytest.approx(0.42)


def test_equal_tables_need_no_choice_whatever_their_order():
    flipped = {
        "A": {"states": ["no", "yes"], "table": [0.8, 0.2]},
        "B": {"states": ["f", "t"], "parents": ["A"], "table": [[0.7, 0.3], [0.1, 0.9]]},
    }
    assert credo.Network(AB).merge(credo.Network(flipped)).probability("A", "B=t") == pytest.approx(
        3 / 7
    )


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"A": binary([0.5])}, '"A" given nothing .the networks\' tables differ'),
        ({"A": {"states": ["x", "y"], "table": "uniform"}}, "has the states t, f in one"),
        ({"B": binary([0.5]), "A": binary([1, 0], "B")}, "cycle"),
    ],
)
def test_what_cannot_be_merged(other, message):
    with pytest.raises(credo.ModelError, match=message):
        credo.Network(AB).merge(credo.Network(other))
