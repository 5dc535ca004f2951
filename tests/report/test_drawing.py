"""What holds for every picture: in a notebook, in a browser, and from the command."""

import pytest
from models import EXAMPLES
from pictures import Drawn

import credo
from credo.rules import JTMS

MARKUP = "</script><b>"
AWKWARD = [f"{MARKUP}&\"'\x07", "W" * 70, "A label that goes on and on about the warehouse " * 9]

FAULTS = """() => [...document.querySelectorAll("svg")].flatMap((svg) => {
  const frame = svg.getBoundingClientRect();
  const texts = [...svg.querySelectorAll("text")].filter((text) => text.textContent)
    .map((text) => [text.textContent, text.getBoundingClientRect(), text.closest(".node")]);
  const within = (a, b) =>
    a.left >= b.left && a.right <= b.right && a.top >= b.top && a.bottom <= b.bottom;
  const cross = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 0
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 3;
  return texts.flatMap(([words, box, node], k) => [
    ...(within(box, node?.querySelector(".shape").getBoundingClientRect() ?? frame)
      ? [] : [`clipped: ${words}`]),
    ...texts.slice(0, k).filter(([, other]) => cross(box, other))
      .map(([other]) => `${words} overlaps ${other}`),
  ]);
})"""


@pytest.fixture(scope="module")
def things():
    """One of each kind that a notebook shows, with awkward labels throughout."""
    a, b, c = labels = [label.strip() for label in AWKWARD]
    cause = {"states": labels, "table": [0.2, 0.3, 0.5]}
    rows = dict(zip(labels, ([0.1, 0.9], [0.6, 0.4], [0.3, 0.7]), strict=True))
    net = credo.Network({a: cause, b: {"states": [a, c], "parents": [a], "table": rows}})
    gain = {"parents": [a], "table": dict(zip(labels, (1, -1e9, 3), strict=True))}
    tms = JTMS()
    tms.justify(a, ins=b, outs=c, reason=c)
    terms = {label: {"triangle": [k - 1, k, k + 1]} for k, label in enumerate([MARKUP, b, c])}
    variable = {"range": [0, 2], "terms": terms}
    system = credo.FuzzySystem(
        {"x": variable, c: variable},
        {b: {**variable, "default": 0}},
        [f'if x is "{MARKUP}" then {b} is "{c}"'],
    )
    worths = {own: dict(zip(labels, [*rows[own], -2], strict=True)) for own in labels}
    diagram = credo.InfluenceDiagram({a: cause, b: {"actions": labels, "observes": [a]}}, {c: gain})
    return [
        net,
        net.query(a),
        net.query([a, b]),
        net.explain(a, {b: c}),
        diagram,
        diagram.solve(),
        net.marginals(),
        net.decide(worths, target=a),
        credo.MassFunction({(a, c): 0.5, b: 0.123456}, frame=labels),
        tms,
        tms.why(a),
        system,
        system.inputs["x"],
        system.trace({"x": 0.4, c: 1}),
    ]


def test_every_picture_has_a_name_and_keeps_labels_as_text(things):
    for thing in things:
        html = thing._repr_html_()
        drawn = Drawn(html)
        assert MARKUP not in html
        assert MARKUP in "".join(drawn.root.itertext())
        assert drawn.root[0].get("role") == "img"
        assert drawn.root[0].get("aria-label")


def test_in_a_browser_no_text_is_clipped_or_overlaps(things, tab, incidents):
    _, _, _, why, *_, system, _, _ = things
    pump = credo.load(EXAMPLES / "continuous/pump.yaml")
    others = [incidents, pump.query("flow"), credo.load(EXAMPLES / "evidence/diagnosis.yaml")]
    others += [
        credo.draw(why, "tornado"),
        credo.draw(system, "surface"),
    ]
    tab.page.set_content("".join(thing._repr_html_() for thing in things + others))
    assert tab.page.locator("svg").count() == len(things + others)
    assert tab.page.locator("b, script").count() == 0
    assert tab.page.evaluate(FAULTS) == []
    papers = set()
    for scheme in ("light", "dark"):
        tab.page.emulate_media(color_scheme=scheme)
        papers.add(tab.page.locator(".paper").first.evaluate("(e) => getComputedStyle(e).fill"))
    assert len(papers) == 2


def test_a_notebook_does_not_hide_a_fault_in_a_picture(incidents, monkeypatch):
    monkeypatch.delattr("credo.report.model_pictures.quick_network")
    with pytest.raises(AttributeError, match="quick_network"):
        incidents._repr_html_()


def test_a_notebook_falls_back_on_text_and_draw_says_why():
    kb = credo.load(EXAMPLES / "rules/policy.rules")
    assert kb._repr_html_() is None
    with pytest.raises(credo.DataError, match="no network"):
        credo.draw(kb)


def test_a_notebook_gets_part_of_a_large_network():
    link = {"states": ["a", "b"], "table": {"a": [0.5, 0.5], "b": [0.1, 0.9]}}
    chain = {f"v{k}": {**link, "parents": [f"v{k - 1}"]} for k in range(1, 150)}
    net = credo.Network({"v0": {"states": ["a", "b"], "table": [0.5, 0.5]}, **chain})
    assert "Cut down to 100 of 150 nodes and 99 of 149 arcs" in Drawn(net._repr_html_()).words
    assert "v149" in Drawn(credo.draw(net)).words


def test_a_network_whose_beliefs_are_too_costly_says_so(incidents, monkeypatch):
    assert "Cut down" not in Drawn(credo.draw(incidents)).words
    monkeypatch.setattr("credo.report.network_picture._MOST_TERMS", 0)
    monkeypatch.setattr("credo.report.model_pictures._QUICK_TERMS", 0)
    assert "its beliefs are too costly" in Drawn(credo.draw(incidents)).words
    arcs = {(parent, v, False) for v in incidents.variables for parent in incidents.parents(v)}
    glance = Drawn(incidents._repr_html_().partition(">")[2].removesuffix("</div>"))
    assert set(glance.arcs()) == arcs
    assert "call credo.draw" in glance.words


def test_a_notebook_does_not_wait_for_costly_weights(corpus):
    net = credo.load(corpus / "networks/andes.bif.gz")
    case = net.most_probable()
    why = net.explain(net.variables[100], {name: case[name] for name in net.variables[3::7]})
    assert "call credo.draw" in Drawn(why._repr_html_()).words
    assert "findings" not in vars(why)


def test_saving(incidents, tmp_path):
    picture = credo.draw(incidents, evidence={"delay": "yes"})
    picture.save(tmp_path / "a.svg")
    assert "✓ yes" in Drawn((tmp_path / "a.svg").read_text("utf-8")).words
    with pytest.raises(credo.DataError, match=r"must end in \.svg"):
        picture.save(tmp_path / "a.png")


def test_what_cannot_be_drawn(incidents):
    with pytest.raises(credo.DataError, match="no picture of a list"):
        credo.draw([1])
    with pytest.raises(credo.DataError, match='Did you mean "tornado"'):
        credo.draw(incidents.explain("cause"), "tornedo")
    with pytest.raises(credo.DataError, match="takes no evidence"):
        credo.draw(incidents.query("cause"), evidence={"delay": "yes"})


NET, FUZZY = "incidents/incidents.yaml", "fuzzy/compensation.yaml"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (f"{NET} -e delay=yes", "✓ yes"),
        (f"{NET} --view distribution", "The distributions of"),
        (f"{NET} --view distribution --target cause -e delay=yes", "Given delay=yes"),
        (f"{NET} --view waterfall --target cause -e delay=yes", "With all findings"),
        (f"{NET} --view tornado --target cause --utilities incidents/costs.csv", "The lead of"),
        ("continuous/pump.yaml --view distribution --target flow -e running=yes", "mean"),
        ("textbook/oil.yaml", "2. drill"),
        (FUZZY, "Membership functions"),
        (f"{FUZZY} -e delay=60 -e customer=12", "compensation = 25.102"),
        (f"{FUZZY} --view surface -e customer=12", "With customer = 12"),
        ("evidence/diagnosis.yaml", "The conflict between the sources was 0.56"),
        ("evidence/diagnosis.yaml --view sources", "nausea"),
        ("rules/birds.rules --target flies(pingu)", "Why flies(pingu) is OUT"),
        (f"rules/policy.rules --network {NET} -e delay=yes", "P(cause="),
    ],
)
def test_the_command(line, words, command, tmp_path, monkeypatch):
    monkeypatch.chdir(EXAMPLES)
    assert command("show", *line.split(), "-o", tmp_path / "a.svg")[::2] == (0, "")
    assert words in Drawn((tmp_path / "a.svg").read_text("utf-8")).words


@pytest.mark.parametrize(
    ("line", "output", "message"),
    [
        (f"{NET} --view waterfall", "a.svg", "Name it with --target"),
        (f"{NET} --view surface", "a.svg", "Views: network, distribution, waterfall, tornado"),
        (f"{NET} --target cause", "a.svg", "is for a page or --view distribution"),
        (f"{NET} --view tornado", "a.html", "--view is for a picture"),
        ("textbook/oil.yaml", "a.html", "a page needs a network. Write an .svg"),
        ("textbook/oil.yaml -e test=yes", "a.svg", 'does not go with the view "diagram"'),
        (f"{FUZZY} -e delay=60", "a.svg", '"customer" has no value'),
        ("rules/birds.rules -e a=b", "a.svg", "Name it with --network"),
    ],
)
def test_the_command_passes_over_no_option(line, output, message, command, tmp_path, monkeypatch):
    monkeypatch.chdir(EXAMPLES)
    status, _, errors = command("show", *line.split(), "-o", tmp_path / output)
    assert status == 1
    assert message in errors
    assert not list(tmp_path.iterdir())


def test_a_decision_and_a_solution_show_their_figures(incidents):
    decision = incidents.decide(EXAMPLES / "incidents/costs.csv", {"delay": "yes"})
    words = Drawn(credo.draw(decision)).words
    assert f"Best action: {decision.action}" in words
    assert all(f"{worth:.4g}" in words for worth in decision.expected_utilities.values())
    words = Drawn(credo.draw(credo.load(EXAMPLES / "textbook/oil.yaml").solve())).words
    assert all(part in words for part in ("Expected utility 22.5", "if result=diffuse", "41.0%"))
