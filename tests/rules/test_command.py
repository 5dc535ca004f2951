import io
import json
import subprocess
import sys

import pytest
from models import EXAMPLES, INCIDENTS

from credo.cli.rules_verbs import VERBS

RULES = EXAMPLES / "rules"


def test_steps_run_in_order(command):
    steps = "--tell", "exam", "--status", "ski", "--retract", "exam", "ski"
    status, output, _ = command("rules", RULES / "ski.rules", *steps)
    assert status == 0
    assert output.splitlines() == [
        *("In: exam", "Out: hot_chocolate, ski", "ski is out"),
        *("In: hot_chocolate, ski", "Out: exam", "ski is in"),
    ]


def test_with_no_question_it_prints_the_beliefs(command):
    assert command("rules", RULES / "odd_loop.rules")[1] == "q\nr\np is undecided\n"


def test_a_negated_atom_is_no_option_and_a_contradiction_is_mentioned(command):
    _, output, notes = command("rules", RULES / "graduation.rules", "--status", "-graduates(pat)")
    assert output == "-graduates(pat) is in\n"
    assert "1 contradiction" in notes


@pytest.mark.parametrize("verb", VERBS)
def test_every_verb_has_text_and_json(command, verb):
    argument = ["clear_sky" if verb in ("tell", "retract") else "wet(grass)"] * bool(VERBS[verb][0])
    line = "rules", RULES / "wet_grass.rules", "--tell", "clear_sky", f"--{verb}", *argument
    assert command(*line)[::2] == (0, "")
    assert json.loads(command(*line, "--json")[1])[1]["verb"] == verb


def test_a_shortened_list_of_extensions_says_so(command):
    line = "rules", RULES / "nixon.rules", "--extensions", "--top", 1
    assert "There are more." in command(*line)[1]
    result = json.loads(command(*line, "--json")[1])[0]["result"]
    assert (len(result["extensions"]), result["is_complete"]) == (1, False)


def test_facts_define_a_predicate(command, write):
    rules = write("a.rules", "big(I) :- order(I, A), A > 1000.")
    facts = "--facts", RULES / "orders.csv", "order(id, amount)"
    assert command("rules", rules, *facts, "big(1004)") == (0, "big(1004) is in\n", "")


def test_the_prompt(command, monkeypatch):
    lines = [
        "% a comment",
        "investigate?",
        "evidence damaged_package=yes wrong_product=no",
        "uninsured.",
        "why not claim_from_carrier",
        "wy investigate",
        "tell p(",
        f'facts "{RULES / "orders.csv"}" site(warehouse)',
        "help",
        "quit.",
        "tell never",
    ]
    monkeypatch.setattr(sys, "stdin", io.StringIO("\n".join(lines)))
    network = "--model", INCIDENTS / "incidents.yaml"
    status, output, errors = command("rules", RULES / "policy.rules", *network, "-i")
    assert output.startswith("investigate is in\nIn: claim_from_carrier\nOut: investigate\n")
    assert "uninsured is in: a fact" in output
    assert "In: site(getafe), site(zaragoza)" in output
    assert "never" not in output
    assert 'Did you mean "why"?' in errors
    assert (status, errors.splitlines()[-1]) == (1, "Error: 2 lines failed.")


def test_the_wrong_kind_of_file(command):
    assert "Try: credo rules" in command("query", RULES / "birds.rules")[2]
    assert "a file of rules is needed" in command("rules", INCIDENTS / "incidents.yaml")[2]
    assert "--model" in command("rules", RULES / "policy.rules")[2]


def test_beliefs_need_no_solver_and_no_table_library():
    script = (
        "import sys, credo; credo.load(sys.argv[1]).why('ski');"
        "print({'clingo', 'pyarrow', 'numba'} & set(sys.modules))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script, RULES / "ski.rules"]) == b"set()\n"
    )
