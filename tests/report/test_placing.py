import random
import re
from itertools import combinations

import pytest

import credo
from credo.report.placing import as_placed


@pytest.mark.parametrize("seed", range(10))
def test_boxes_keep_their_order_and_arcs_end_on_their_edges(seed):
    chance = random.Random(seed)
    centres = chance.sample([(x, y) for x in range(-200, 200, 90) for y in range(0, 200, 50)], 12)
    sizes = [(chance.randint(140, 200), chance.randint(60, 130)) for _ in centres]
    arcs = list(combinations(range(12), 2))
    layout = as_placed(centres, sizes, arcs)
    boxes = [(x, y, x + w, y + h) for (x, y), (w, h) in zip(layout.corners, sizes, strict=True)]
    assert all(min(box) > 0 and box[2] < layout.width and box[3] < layout.height for box in boxes)
    for (j, k), route in zip(arcs, layout.routes, strict=True):
        a, b = boxes[j], boxes[k]
        assert a[2] < b[0] or b[2] < a[0] or a[3] < b[1] or b[3] < a[1]
        for axis in (0, 1):
            shift = sum(a[axis::2]) - sum(b[axis::2])
            assert shift * (centres[j][axis] - centres[k][axis]) >= 0
        ends = list(map(int, re.findall(r"-?\d+", route)))
        for box, (x, y) in ((a, ends[:2]), (b, ends[4:])):
            assert abs(min(x - box[0], y - box[1], box[2] - x, box[3] - y)) <= 1


@pytest.mark.parametrize("third", [None, (0, 0), (1, 1)])
def test_missing_or_crowded_places_are_left_to_the_usual_layout(third):
    assert as_placed([(0, 0), (500, 500), third], [(140, 80)] * 3, [(0, 1)]) is None


def test_the_page_keeps_a_child_above_its_parent(show):
    root = {"states": ["t", "f"], "table": "uniform"}
    child = root | {"parents": ["a"], "position": [0, 0]}
    tab = show(credo.Network({"a": root | {"position": [0, 90]}, "b": child}))
    assert tab.row("b", "f").bounding_box()["y"] < tab.row("a", "t").bounding_box()["y"]


def test_an_arc_does_not_hide_under_a_chain():
    layout = as_placed([(0, 0), (0, 50), (0, 100)], [(140, 80)] * 3, [(0, 1), (1, 2), (0, 2)])
    assert [len(set(re.findall(r"-?\d+", route)[::2])) > 1 for route in layout.routes] == [0, 0, 1]
