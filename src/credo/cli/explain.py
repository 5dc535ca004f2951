"""Say why one case has its diagnosis and its action, and what would change them."""

from argparse import ArgumentParser, Namespace

from credo.cli import findings, models, stakes

USAGE = "MODEL --target VARIABLE [-e NAME=STATE ...]"


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model file")
    parser.add_argument("--target", metavar="VARIABLE", required=True, help="what to explain")
    findings.declare(parser.add_argument_group("findings"))

    stakes.declare_amounts(parser.add_argument_group("deciding"))

    settings = parser.add_argument_group("settings")
    add = settings.add_argument
    add("--against", metavar="STATE", help="compare with this state, and not with the runner-up")
    add("--seed", type=int, default=0, help="for weights that are sampled; default: 0")
    models.declare_limit(settings)


def run(options: Namespace) -> None:
    net = models.network(options.model, options)
    settings = ("against", "utilities", "costs", "hand_over", "seed")
    explanation = net.explain(
        options.target,
        **findings.read(net, options),
        **{name: getattr(options, name) for name in settings},
    )
    if options.json:
        import json

        print(json.dumps(explanation.to_dict(), indent=2))
    else:
        print(explanation)
