"""What each action is worth in one case, and the policies that solve an influence diagram."""

from itertools import islice
from typing import Any

from credo.printing import percent
from credo.report.charts import MOST_ROWS, Row, lanes
from credo.report.distribution_pictures import MOST_PANELS
from credo.report.lettering import figure
from credo.report.sheet import Sheet, bar


def actions_picture(decision: Any) -> str:
    worths = decision.expected_utilities
    ranked = sorted(worths, key=lambda action: (action != decision.action, -worths[action]))
    shown = ranked[:MOST_ROWS]
    sheet = Sheet(f"Best action: {decision.action}", "Expected utilities. Higher is better.")
    rows = [Row(a, figure(worths[a], 4), is_strong=a == decision.action) for a in shown]
    ends = [0, *(worths[action] for action in shown)]
    scale, placed = lanes(sheet, rows, (min(ends), max(ends)) if any(ends) else (0, 1))
    for (group, y), action in zip(placed, shown, strict=True):
        bar(group, "solid", scale(0), scale(worths[action]), y, 16)
    if len(ranked) > len(shown):
        sheet.note(f"Cut down to the best {len(shown)} of {len(ranked):,} actions.")
    return sheet.svg()


def policies_picture(solution: Any) -> str:
    title = f"Expected utility {figure(solution.expected_utility, 6)}"
    if solution.pessimistic:
        title = f"Worst case {figure(solution.worst_case, 6)}"
    sheet = Sheet(title, "Each bar is the chance that its situation arises.")
    for name, policy in islice(solution.policy.items(), MOST_PANELS):
        sheet.heading(name)
        rules = list(islice(policy, MOST_ROWS))
        rows = [
            Row(rule.action, percent(rule.probability), _when(rule.situation)) for rule in rules
        ]
        scale, placed = lanes(sheet, rows, as_percent=True)
        for (group, y), rule in zip(placed, rules, strict=True):
            bar(group, "solid", scale(0), scale(rule.probability), y, 16)
        if len(policy) > len(rules):
            sheet.note(f"Cut down to the first {len(rules)} of {len(policy):,} situations.")
    if len(solution.order) > MOST_PANELS:
        sheet.note(f"Cut down to the first {MOST_PANELS} of {len(solution.order):,} decisions.")
    for assumption in solution.assumptions:
        sheet.note(assumption)
    return sheet.svg()


def _when(situation: dict[str, str]) -> str:
    findings = ", ".join(f"{name}={state}" for name, state in situation.items())
    return f"if {findings}" if findings else "always"
