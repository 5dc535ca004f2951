"""The parser's complaint about YAML, in words for someone who edits a model by hand."""

import re

import yaml

from credo.errors import printable

_SLIPS = (
    (r"^ *\t", "Indent with spaces, not tabs."),
    (r"(^\s*|[\[{,:]\s*)[>|@%*&!`]", "Put a label that begins with a sign in quotes, as in '>=7'."),
    (r"^\s*[^\s:#]+:[^\s:]", "Put a space after the colon."),
    (r"^\s*[^\s:#\-\[{][^:#]*$", "Put a colon after the name."),
)


def explained(error: yaml.MarkedYAMLError, text: str, source: str) -> str:
    if error.problem_mark is None:
        return f"{source}: This is not valid YAML: {error.problem}."
    lines = re.split(r"\r\n|[\n\r\x85\u2028\u2029]", text)  # As the parser counts them.
    number, advice = _slip(error, lines, min(error.problem_mark.line, len(lines) - 1))
    shown = printable(lines[number].strip())
    parts = [f"{source}, line {number + 1}: This is not valid YAML: {error.problem}.", advice]
    return " ".join(filter(None, parts)) + f"\n  {shown}" * bool(shown)


def _slip(error: yaml.MarkedYAMLError, lines: list[str], noticed: int) -> tuple[int, str]:
    """The line at fault, and what to do. The parser often notices only on the next one."""
    context, problem = error.context or "", error.problem or ""
    if "document start" in problem and "..." in map(str.strip, lines[:noticed]):
        return noticed, 'Move this above the line "...", which ends the file.'
    began = error.context_mark.line if error.context_mark else noticed
    if "quoted scalar" in context:
        return began, "Close the quote."
    is_in_brackets = re.search("flow (sequence|mapping)", context)
    if is_in_brackets and began < noticed:
        return began, "Close the bracket, and put commas between its items."
    previous = next((k for k in reversed(range(noticed)) if lines[k].strip()), noticed)
    for number in (noticed, previous):
        for pattern, advice in _SLIPS:
            if re.search(pattern, lines[number][:1000]):
                return number, advice
    if is_in_brackets:
        return noticed, "Put commas between the items, and a label with brackets in quotes."
    return noticed, "Check the indentation here and above: keys side by side start in one column."
