"""Draw a table of cases from a network, given any findings and interventions."""

import sys
from argparse import ArgumentParser, Namespace

from credo.cli import findings, models
from credo.cli.terminal import progress_bar, table_writer
from credo.errors import counted

USAGE = "MODEL [COUNT] [-e NAME=STATE ...] [-o FILE]"


def declare(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a model file, or a joint table")
    add("count", metavar="COUNT", nargs="?", type=int, default=1000, help="of cases; default: 1000")
    add(
        "-o",
        "--output",
        metavar="FILE",
        help=".csv, .tsv, .json, .jsonl or .parquet (default: CSV on standard output)",
    )
    add("--blanks", metavar="SHARE", type=float, default=0, help="each cell's chance, such as 0.1")
    add("--seed", type=int, help="fixes the cases")
    models.declare_limit(parser)
    findings.declare(parser.add_argument_group("findings"))


def run(options: Namespace) -> None:
    import json

    from credo import files

    count, output = options.count, options.output
    files.protect_inputs(output, options.model, options.evidence_file)
    write = table_writer(options)
    net = models.network(options.model, options)
    case = findings.read(net, options)
    with progress_bar(is_wanted=bool(output) or not sys.stdout.isatty()):
        cases = net._drawn(count, **case, blanks=options.blanks, seed=options.seed)
        write(net.variables, cases.columns())
    if not output:
        print(f"Drew {counted(count, 'case')}, with the seed {cases.seed}.", file=sys.stderr)
        return
    facts = {"rows": count, "seed": cases.seed, "output": output}
    summary = f"Wrote {counted(count, 'case')} to {output}, with the seed {cases.seed}."
    print(json.dumps(facts, indent=2) if options.json else summary)
