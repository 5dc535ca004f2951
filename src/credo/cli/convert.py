"""Write a model file in another format, chosen by the extension."""

from argparse import ArgumentParser, Namespace

from credo.errors import Error

USAGE = "MODEL -o FILE"


def declare(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="any model file")
    add(
        "-o",
        "--output",
        metavar="FILE",
        required=True,
        help=".yaml, .bif, .xml, .xdsl, .net or .uai",
    )


def run(options: Namespace) -> None:
    from credo import files, formats

    model = formats.read_any(options.model)
    if model.kind == "rules":
        raise Error(f"{options.model}: A file of rules has no other format.")
    files.protect_inputs(options.output, options.model)
    formats.write(model, options.output, is_copy=True)
    if options.json:
        import json

        print(json.dumps({"output": options.output, "kind": model.kind}))
    else:
        print(f"Wrote {options.output}.")
