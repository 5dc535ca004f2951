"""Distributions as bars, and a continuous variable's as a density."""

import heapq
import math
from collections.abc import Mapping
from itertools import islice
from typing import Any

import numpy as np

from credo.arrays import Floats
from credo.errors import DataError, counted
from credo.inference.answers import Distribution, Estimate, label_of
from credo.printing import percent
from credo.report.charts import MOST_ROWS, Row, caption, lanes, padded, plot, upright
from credo.report.lettering import figure
from credo.report.sheet import Sheet, add, bar, polyline

MOST_PANELS = 12
_MOST_COMPONENTS = 2_000


def distribution_picture(answer: Any, title: str = "", remark: str = "") -> str:
    """`answer` is a Distribution or a Mixture."""
    is_discrete = isinstance(answer, Distribution)
    sheet = Sheet(title or ("Probabilities" if is_discrete else "Probability density"), remark)
    (_bars if is_discrete else _density)(sheet, answer)
    return sheet.svg()


def marginals_picture(answers: Mapping[str, Any], remark: str = "") -> str:
    sheet = Sheet(f"The distributions of {counted(len(answers), 'variable')}", remark)
    for name, answer in islice(answers.items(), MOST_PANELS):
        sheet.heading(str(name))
        (_bars if isinstance(answer, Distribution) else _density)(sheet, answer)
    if len(answers) > MOST_PANELS:
        sheet.note(f"Cut down to the first {MOST_PANELS} of {len(answers):,} variables.")
    return sheet.svg()


def _bars(sheet: Sheet, distribution: Distribution) -> None:
    keys, count = list(distribution), len(distribution)
    if not count:
        raise DataError("A distribution with no states has no picture.")
    if count > MOST_ROWS:
        keys = heapq.nlargest(MOST_ROWS - 1, keys, key=distribution.__getitem__)
    shares = [float(distribution[key]) for key in keys]
    rows = [
        Row(label_of(key), _share(distribution[key]), is_strong=p == max(shares) > min(shares))
        for key, p in zip(keys, shares, strict=True)
    ]
    intervals = [distribution.interval(key) for key in keys if isinstance(distribution, Estimate)]
    highest = max(shares + [high for _, high in intervals])
    span = (0, 1 if highest > 0.1 or not highest else 1.1 * highest)
    scale, placed = lanes(sheet, rows, span, as_percent=True)
    for (group, y), p in zip(placed, shares, strict=True):
        bar(group, "solid", scale(0), scale(p), y, 16)
    for (group, y), (low, high) in zip(placed, intervals, strict=False):
        add(group, "line", "mark interval", x1=scale(low), x2=scale(high), y1=y, y2=y)
        for end in (low, high):
            upright(group, "mark", scale(end), y - 5, y + 5)
    if count > len(keys):
        shown = set(keys)
        rest = math.fsum(p for key, p in distribution.items() if key not in shown)
        sheet.note(
            f"Cut down to the {len(keys)} likeliest of {count:,} states. The others have "
            f"{percent(rest)} in all."
        )
    if isinstance(distribution, Estimate):
        sheet.note(f"{distribution.account}. Whiskers are 95% intervals.")
        if distribution.doubt:
            sheet.note(distribution.doubt)


def _share(p: Any) -> str:
    """A fraction too small for a float is still not 0%."""
    return percent(min(max(float(p), 1e-9), 1 - 1e-9) if 0 < p < 1 else float(p))


def _density(sheet: Sheet, mixture: Any) -> None:
    weights, means, sds = mixture._arrays()
    heaviest = np.argsort(-weights, kind="stable")
    is_point = sds[heaviest] == 0
    points, spread = heaviest[is_point], heaviest[~is_point]
    if len(kept := spread[:_MOST_COMPONENTS]):
        _curve(sheet, weights[kept], means[kept], sds[kept], mixture)
    if len(spread) > len(kept):
        sheet.note(
            f"Cut down to the {len(kept):,} likeliest of {len(spread):,} components. The others "
            f"have {percent(weights[spread[len(kept) :]].sum())} in all."
        )
    if len(points):
        values, which = np.unique(means[points], return_inverse=True)
        chances = np.bincount(which, weights[points]).tolist()
        labels = (f"exactly {value!r}".removesuffix(".0") for value in values.tolist())
        _bars(sheet, Distribution(zip(labels, chances, strict=True)))


def _curve(sheet: Sheet, weights: Floats, means: Floats, sds: Floats, mixture: Any) -> None:
    """The heaviest component comes first."""
    matters = weights >= 1e-3 * weights[0]
    ends = [(means - 4 * sds)[matters].min(), (means + 4 * sds)[matters].max(), mixture.mean]
    low, high = padded(list(map(float, ends)))
    # A narrow peak would fall between evenly spaced places.
    near = means[:12, None] + sds[:12, None] * np.linspace(-4, 4, 41)
    places = np.unique(np.append(np.linspace(low, high, 241), near.clip(low, high)))
    with np.errstate(over="ignore"):
        bells = np.exp(-(((places[:, None] - means) / sds) ** 2) / 2)
    heights = bells @ (weights / sds) / math.sqrt(2 * math.pi)
    x, y = plot(sheet, (low, high), (0, 1.05 * float(heights.max())), 170)
    curve = [(x(a), y(b)) for a, b in zip(places, heights, strict=True)]
    group = sheet.group("density", f"The density, of {counted(len(weights), 'normal component')}")
    polyline(group, "polygon", "area", [(x.start, y.start), *curve, (x.end, y.start)])
    polyline(group, "polyline", "curve", curve)
    upright(group, "guide", x(mixture.mean), y.end, y.start)
    digits = 4 + math.log10(max(1, abs(mixture.mean) / mixture.sd))
    mean = figure(mixture.mean, min(int(digits), 15))
    caption(sheet, x(mixture.mean), f"mean {mean}, sd {figure(mixture.sd, 4)}", "strong")
