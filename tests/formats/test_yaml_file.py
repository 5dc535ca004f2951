import pytest
from models import ROOT

import credo
from credo.formats.yaml_file import _KINDS
from credo.model.definition import OPTIONAL_KEYS

HEAD = "credo: 1\nkind: network\nvariables:\n  a:\n    states: [no, 01]\n    table: [1e-1, .9]\n"


def test_labels_stay_text(write):
    assert credo.load(write("m.yaml", HEAD)).query("a") == pytest.approx({"no": 0.1, "01": 0.9})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD.replace("credo: 1", "credo: 2"), "newer Credo"),
        ("a: 1", "not a Credo model"),
        (HEAD + "  a: {}\n", 'line 7: "a" is given twice'),
        (HEAD + "  b: {states: [x], table: [2]}\n", "line 7: .*sums to 2"),
        (HEAD + "  b: {states: [x], table: [1\n", "line 7: This is not valid YAML"),
        (HEAD + "  b: &b {states: [x], table: [1]}\n  c: *b\n", "line 8: Aliases"),
        (HEAD + "  b: !!python/object/apply:print [x]\n", "needs a mapping"),
        (HEAD + "  b: " + "[" * 200, "levels deep"),
    ],
)
def test_bad_files(write, text, message):
    with pytest.raises(credo.Error, match=rf"m\.yaml.*{message}"):
        credo.load(write("m.yaml", text))


def test_the_reference_names_every_kind_and_key():
    page = (ROOT / "docs/model-file.md").read_text("utf-8")
    keys = [key for name, kind in _KINDS.items() for key in (name, *kind.keys)]
    assert [key for key in (*keys, *OPTIONAL_KEYS) if f"`{key}`" not in page] == []
