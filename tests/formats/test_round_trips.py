import numpy as np
import pytest
from models import EXAMPLES, ROOT, contents, random_network
from pytest import approx

import credo

SAMPLES = ROOT / "tests/formats/samples"
FULL = ["m.yaml", "m.bif", "m.xml", "m.xdsl", "m.net"]
WITH_DECISIONS = ["m.yaml", "m.xml", "m.xdsl", "m.net"]
LABELS = ["no", "None", "1.0", "01", "<5", "(0, 5]", "a b", "a_b", "año", "损坏", "好的", "~"]
LABELS += ["a: b", "//", " x", "#", "50%", "a\\", "node", "&amp;", "/*"]


def reloaded(model, path):
    model.save(path)
    return credo.load(path)


@pytest.mark.parametrize("name", [*FULL, "m.uai", "M.YML.gz", "m.bif.gz", "m.XDSL.gz"])
def test_labels_and_numbers_come_back_unchanged(tmp_path, name):
    tables = np.random.default_rng(1).dirichlet(np.ones(len(LABELS)), len(LABELS))
    definition = {
        label: {"states": ["t", "f"], "table": [1.23456789012e-7, 1 - 1.23456789012e-7]}
        for label in LABELS
    }
    definition["x"] = {"states": LABELS, "table": "uniform"}
    definition["y"] = {"states": LABELS, "parents": ["x"], "table": tables}
    for net in map(credo.Network, (definition, *map(random_network, range(5)))):
        assert contents(reloaded(net, tmp_path / name)) == contents(net)


@pytest.mark.parametrize("name", FULL)
def test_appearances_come_back_unchanged(tmp_path, name):
    text = ' 5" \\n; {a} // %41 <b> ñ\n损坏\t/* '
    shown = [
        {"title": text, "comment": text, "position": [-3, 70], "submodel": ["a/b", "c"]},
        {"position": [10, 0]},
        {"submodel": "a/b"},
        {},
    ]
    net = credo.Network(
        {f"v {k}": {"states": ["a"], "table": [1], **own} for k, own in enumerate(shown)}
    )
    assert net.appearance("v 0") == (text, (-3, 70), text, ("a/b", "c"))
    assert contents(reloaded(net, tmp_path / name)) == contents(net)


def test_fitting_keeps_appearances():
    net = credo.load(SAMPLES / "garden.xdsl")
    assert net.fit(net.sample(20, seed=1)).appearance("wet") == net.appearance("wet")


@pytest.mark.parametrize("shown", [{"position": [1]}, {"position": [1, "nan"]}, {"title": ["a"]}])
def test_a_bad_appearance(shown):
    with pytest.raises(credo.ModelError, match='of "a" must be'):
        credo.Network({"a": {"states": ["x"], "table": [1], **shown}})


@pytest.mark.parametrize("name", WITH_DECISIONS)
def test_diagrams_come_back_unchanged(tmp_path, name):
    unordered = credo.InfluenceDiagram(
        {
            "look": {"actions": ["nod", "shrug"], "observes": ["coin"], "title": "Look"},
            "call": {"actions": ["heads", "tails"]},
            "coin": {"states": ["heads", "tails"], "table": [0.5, 0.5]},
        },
        {
            "a prize": {"parents": ["coin", "call"], "table": np.eye(2), "position": [1, 2]},
            "fee": {"table": -0.25},
        },
    )
    for diagram in (credo.load(EXAMPLES / "textbook/oil.yaml"), unordered):
        assert contents(reloaded(diagram, tmp_path / name)) == contents(diagram)


@pytest.mark.parametrize("name", ["m.yaml", "m.net"])
def test_continuous_nodes_come_back_unchanged(tmp_path, name):
    net = credo.load(SAMPLES / "heating.net")
    assert contents(reloaded(net, tmp_path / name)) == contents(net)


def test_a_markov_network_comes_back_from_uai(tmp_path):
    net = credo.MarkovNetwork(
        {"a": ["up", "down"], "b": ["x", "y", "z"]},
        [
            {"variables": ["b", "a"], "table": [[1, 2], [3, 4], [5, 6]]},
            {"variables": [], "table": 2},
        ],
    )
    assert reloaded(net, tmp_path / "m.uai").log_partition({"b": "y"}) == approx(np.log(14))


NOISY = {
    "flu": {"states": ["no", "mild", "bad"], "table": [0.7, 0.2, 0.1]},
    "pain": {
        "states": ["severe", "some", "none"],
        "noisy_max": {"flu": {"mild": [0.1, 0.4, 0.5], "bad": [0.6, 0.3, 0.1]}},
        "lowest": "none",
        "leak": [0, 0.1, 0.9],
    },
}


@pytest.mark.parametrize("name", ["m.yaml", "m.xdsl"])
def test_noisy_max_stays_compact(tmp_path, name):
    net = credo.Network(NOISY)
    assert net.table("pain")[1] == approx([0.1, 0.45, 0.45])
    assert contents(reloaded(net, tmp_path / name)) == contents(net)
    assert "noisy" in (tmp_path / name).read_text()


@pytest.mark.parametrize(
    ("name", "definition", "loss"),
    [
        ("m.net", NOISY, r"compact rules.* \(pain\)"),
        ("m.bif", {"a": {"states": ["x", "y"], "table": ["1/3", "2/3"]}}, "exact fractions"),
        ("m.uai", {"a": {"states": ["x"], "table": [1], "title": "A"}}, r"titles \(a\)"),
        ("m.xdsl", {"a": {"states": ["x"], "table": [1], "position": [0.5, 1]}}, "of a pixel"),
    ],
)
def test_what_a_format_does_not_keep_is_named(tmp_path, name, definition, loss):
    net = credo.Network(definition)
    with pytest.warns(credo.Notice, match=loss):
        saved = reloaded(net, tmp_path / name)
    assert saved.table(net.variables[-1]) == approx(net.table(net.variables[-1]))


@pytest.mark.parametrize(("name", "title"), [("m.bif", ""), ("m.xml", ""), ("m.xdsl", "\x01")])
def test_a_label_that_the_format_cannot_hold_is_refused(write, name, title):
    path = write(name, "old")
    with pytest.raises(credo.ModelError, match="cannot hold the text"):
        credo.Network({'5"\x01': {"states": ["a"], "table": [1], "title": title}}).save(path)
    assert path.read_text() == "old"


@pytest.mark.parametrize(
    ("sample", "name"), [("outing.xml", "m.bif"), ("outing.xml", "m.uai"), ("heating.net", "m.xml")]
)
def test_a_kind_that_the_format_cannot_hold_is_refused(tmp_path, sample, name):
    with pytest.raises(credo.ModelError, match=r"cannot hold an influence|continuous"):
        credo.load(SAMPLES / sample).save(tmp_path / name)


@pytest.mark.parametrize("name", FULL)
def test_a_file_cut_short_never_loads_as_another_model(incidents, tmp_path, write, name):
    incidents.save(tmp_path / name)
    text = (tmp_path / name).read_text().rstrip()
    for length in range(0, len(text), 11):
        with pytest.raises(credo.ModelError, match=name):
            credo.load(write(name, text[:length]))


def test_convert_passes_through_every_format(command, tmp_path):
    source = SAMPLES / "garden.dne"
    for name in FULL:
        status, output, notes = command("convert", source, "-o", tmp_path / name)
        assert (status, output) == (0, f"Wrote {tmp_path / name}.\n")
        assert "the network's name" in notes if source.suffix == ".dne" else not notes
        source = tmp_path / name
    assert contents(credo.load(source)) == contents(credo.load(SAMPLES / "garden.dne"))
    assert "is also an input" in command("convert", source, "-o", source)[2]
    assert "must end in one of" in command("convert", source, "-o", tmp_path / "m.dne")[2]
    assert (
        "no other format" in command("convert", next(EXAMPLES.glob("*/*.rules")), "-o", source)[2]
    )


def test_convert_never_takes_its_model_for_the_output(command, tmp_path):
    model, old = tmp_path / "m.yaml", tmp_path / "old.bif"
    credo.load(EXAMPLES / "textbook/sprinkler.yaml").save(model)
    credo.Network({"a": {"states": ["x", "y"], "table": "uniform"}}).save(old)
    before = model.read_bytes()
    assert command("convert", "-o", old, model)[1] == f"Wrote {old}.\n"
    with pytest.raises(SystemExit):
        command("convert", old, model)
    assert model.read_bytes() == before
    assert credo.load(old).variables == credo.load(model).variables


def test_only_a_copy_may_leave_out_the_codebook(command, tmp_path):
    net = credo.Network({"kg": {"states": ["light", "heavy"], "cuts": [2], "table": "uniform"}})
    with pytest.raises(credo.ModelError, match="NET cannot hold the cuts"):
        net.save(tmp_path / "m.net")
    net.save(tmp_path / "m.yaml")
    status, _, notes = command("convert", tmp_path / "m.yaml", "-o", tmp_path / "m.net")
    assert (status, "They are left out" in notes) == (0, True)


def test_uai_keeps_its_names_with_old_mac_line_ends(write):
    text = (SAMPLES / "garden.uai").read_text().replace("\n", "\r")
    assert contents(credo.load(write("m.uai", text))) == contents(
        credo.load(SAMPLES / "garden.uai")
    )


@pytest.mark.parametrize("name", [*FULL, "m.uai"])
def test_half_a_character_is_refused(tmp_path, name):
    with pytest.raises(credo.ModelError):
        credo.Network({"a": {"states": ["\ud800"], "table": [1]}}).save(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_net_refuses_a_submodel_that_it_would_split(tmp_path):
    net = credo.Network({"a": {"states": ["x"], "table": [1], "submodel": "b\nc"}})
    with pytest.raises(credo.ModelError, match="NET cannot hold"):
        net.save(tmp_path / "m.net")


def test_fractions_in_factors_and_rules_are_not_rounded_silently(tmp_path):
    markov = credo.MarkovNetwork({"a": ["x", "y"]}, [{"variables": ["a"], "table": ["1/3", 1]}])
    cause = {"states": ["yes", "no"], "table": "uniform"}
    noisy = credo.Network({"a": cause, "b": {"states": ["yes", "no"], "noisy_or": {"a": "1/3"}}})
    for model, name in ((markov, "m.uai"), (noisy, "m.xdsl")):
        with pytest.warns(credo.Notice, match="exact fractions"):
            model.save(tmp_path / name)


def test_spellings_do_not_rename_the_rows_of_a_table(tmp_path):
    swapped = {"states": ["p", "q"], "table": "uniform", "spellings": {"p": "q", "q": "p"}}
    child = {"states": ["t", "f"], "parents": ["a"], "table": np.array([[0.1, 0.9], [0.3, 0.7]])}
    net = reloaded(credo.Network({"a": swapped, "b": child}), tmp_path / "m.yaml")
    assert net.table("b").tolist() == child["table"].tolist()


@pytest.mark.parametrize(
    ("name", "plain", "decorated", "lost"),
    [
        ("m.bif", "network unknown", "network farm", "the network's name"),
        ("m.bif", "};", '}; property color = "red";', "colours"),
        ("m.xml", "<VARIABLE", "<PROPERTY>description = Ours</PROPERTY><VARIABLE", "descriptions"),
        ("m.net", "  states", '  HR_State_0 = "Any rain"; states', "descriptions"),
        ("m.net", "  node_size", '  HR_Font_Name = "Arial"; node_size', "fonts"),
        ("m.xdsl", 'app="Credo"', 'app="GeNIe"', "colours, fonts"),
        ("m.xdsl", 'app="Credo" name="unknown">', "><comment>Ours</comment>", "descriptions"),
    ],
)
def test_saving_names_the_decoration_that_is_gone(tmp_path, write, name, plain, decorated, lost):
    net = reloaded(credo.load(EXAMPLES / "textbook/sprinkler.yaml"), tmp_path / name)
    net.save(tmp_path / "quiet.yaml")
    net = credo.load(write(name, (tmp_path / name).read_text().replace(plain, decorated, 1)))
    for model in (net, net.fit(net.sample(20, seed=1))):
        with pytest.warns(credo.Notice, match=f"lacks these parts of the original file: {lost}"):
            model.save(tmp_path / name)
