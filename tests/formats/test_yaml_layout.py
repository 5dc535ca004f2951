"""The writer against PyYAML's own reading, and the short cut for tables against the parser."""

import random
import re

import numpy as np
import pytest
import yaml
from models import contents

import credo
from credo.formats import yaml_file, yaml_tables, yaml_writer

LABELS = ["no", "NULL", "1e3", "01", "[2, 30)", "a: b", "a\nb", " x", "#", "-", "?", "<<", "it's"]
LABELS += ["损坏", "\x00", "a\u2028b", "\ufeff!", "table", "a,b", "---", "x" * 1100]


def network(labels, seed=0):
    rows, size = np.random.default_rng(seed).dirichlet, len(labels)
    root = {"states": labels, "table": "uniform"}
    child = {"states": ["t", "f"], "parents": ["b", "a"], "table": rows([0.1, 1], (size, size))}
    child["table"][0, 0] = 1e-30, 1
    return credo.Network({"a": root, "b": root, "c": child})


def short_cut(text):
    return yaml_tables.document_with_arrays(text, lambda rest: yaml_file._parsed(rest, "m"))


def outcome(text, monkeypatch, least):
    monkeypatch.setattr(yaml_file, "_WORTH_A_SHORT_CUT", least)
    try:
        return contents(credo.Network._of(yaml_file.parse(text, "m")))
    except credo.Error as error:
        return str(error)


def test_another_reader_sees_the_same_document():
    document = {
        "flat": dict.fromkeys(LABELS, 1e-7),
        "nested": {label: {label: [1e-300, 1e22, -0.5], "none": []} for label in LABELS},
        "lists": [LABELS, [[0.5, 1.0], [2, "1/3"]], {"a": [{"b": {}}], "c": "d"}],
    }
    assert yaml.safe_load(yaml_writer.render(document)) == document


@pytest.mark.parametrize("labels", [LABELS, LABELS[:-1]])
def test_another_reader_sees_the_same_tables(labels):
    model = network(labels)._model
    assert yaml.load(yaml_file.render(model), yaml.CSafeLoader) == yaml_file.document(model)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_saved_tables_take_the_short_cut(line_end):
    net = network(LABELS[:-1])
    document = short_cut(yaml_file.render(net._model).replace("\n", line_end))
    assert np.array_equal(document["variables"]["c"]["table"], net.table("c"))


def test_any_label_comes_back(tmp_path):
    net = network([*LABELS, "a: [1]"])
    net.save(tmp_path / "m.yaml")
    assert contents(credo.load(tmp_path / "m.yaml")) == contents(net)


@pytest.mark.filterwarnings("ignore::credo.Notice")
def test_an_edited_file_means_the_same_with_the_short_cut(monkeypatch):
    saved = yaml_file.render(network(["p", "q"])._model).splitlines()
    rows = ["[1, 0]", "[1e-400, 1]", "[1]", "[1, 0, 0]", "[2, -1]", "[.5, 1/2]", "t", "[1, 0] #]"]
    chance, seen = random.Random(1), set()
    for _ in range(400):
        lines, (j, k) = list(saved), chance.choices(range(4, len(saved) - 1), k=2)
        match chance.randrange(5):
            case 0:
                lines[j], lines[k] = lines[k], lines[j]
            case 1:
                lines.insert(j, chance.choice(["", "# c", "      # c:", lines[k], "  z: |"]))
            case 2:
                del lines[j]
            case 3:
                lines[j] = re.sub(r"\[(\w), (\w)\]", r"[\2, \1]", lines[j])
            case 4:
                lines[j] = re.sub(r"\[.*", chance.choice(rows), lines[j])
        text = "\n".join([*lines, ""])
        seen.add(short_cut(text) is None)
        assert outcome(text, monkeypatch, 0) == outcome(text, monkeypatch, 1e9), text
    assert seen == {True, False}
