import pytest

import credo

NET = credo.Network(
    {
        "Age": {"states": ["child", "adult", "old"], "cuts": [7, 60.5], "table": [0.1, 0.6, 0.3]},
        "rooms": {"states": [10, 2, 0], "table": [0.5, 0.3, 0.2]},
        "band": {"states": ["<30", "30-59", ">=60"], "table": [0.2, 0.7, 0.1]},
        "a<b": {"states": ["yes", "no"], "table": [0.4, 0.6]},
        "pays": {"states": ["yes", "no"], "formula": "Age>=7"},
    }
)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        *((text, 0.9) for text in ("Age>=7", "age >= 7.0", '"Age">=7', "not Age<7", "pays")),
        *((text, 0.1) for text in ("Age<7", "Age <7", "Age< 7", "band>=60", "band=>=60")),
        ("(Age>=7)and Age<60.5", 0.6),
        ("rooms>2", 0.5),
        ("rooms<=2", 0.5),
        ("rooms>=1.5", 0.8),
        ("rooms>-1", 1),
        ("band<30 or band=<30", 0.2),
        ("a<b", 0.4),
    ],
)
def test_a_comparison_is_the_states_that_satisfy_it(formula, expected):
    assert NET.probability(formula) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        *((text, r"by < or >= with one of its cuts: 7, 60\.5") for text in ("Age>=18", "Age>7")),
        ("Age<=7", "not a set of whole bins"),
        ("Age>=", "expected a number"),
        ("Agee>=7", '"Agee" is not a variable. Did you mean "Age"'),
        ("band>=30", "are not numbers"),
        ("rooms>few", "not a number"),
        ("band=?", "leave the finding out"),
    ],
)
def test_a_comparison_is_never_rounded_to_a_bin(formula, message):
    with pytest.raises(credo.DataError, match=message):
        NET.probability(formula)


def test_the_command_takes_a_comparison(command, tmp_path):
    NET.save(tmp_path / "m.yaml")
    status, output, _ = command("query", tmp_path / "m.yaml", "Age", "-e", "Age>=7")
    assert status == 0
    assert "0.6667" in output
