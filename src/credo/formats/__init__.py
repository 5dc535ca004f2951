"""Model files: one module for each format, chosen by the file's extension."""

from importlib import import_module
from typing import TYPE_CHECKING, Protocol, cast

from credo import files
from credo.errors import ModelError, listing, located, notice
from credo.garbage import uncollected
from credo.model import Model
from credo.model.variable import Variables

if TYPE_CHECKING:
    from credo.model.diagram import DiagramModel

_MODULES = {".yaml": "yaml_file", ".yml": "yaml_file", ".bif": "bif", ".uai": "uai"}
_MODULES |= dict.fromkeys((".xml", ".xmlbif", ".bifxml", ".xml03"), "xmlbif")
_MODULES |= {".xdsl": "xdsl", ".net": "net", ".oobn": "net", ".dne": "dne", ".dsc": "dsc"}
_MODULES[".rules"] = "rules_file"
_MODULES |= {".fcl": "fcl", ".fis": "fis", ".fll": "fll"}
_JOINT_TABLES = (".csv", ".tsv", ".parquet")
_OWN = (".yaml", ".yml")
_WRITTEN = (*_OWN, ".bif", ".xml", ".xmlbif", ".bifxml", ".xdsl", ".net", ".uai")
_WRITTEN_FUZZY = (".yaml", ".yml", ".fcl")
# What each kind of model is called, and the command that takes it.
KINDS = {
    "network": ("a Bayesian network", "query"),
    "markov network": ("a Markov network", "query"),
    "influence diagram": ("an influence diagram", "solve"),
    "fuzzy system": ("a fuzzy system", "fuzzy"),
    "evidence": ("a file of Dempster-Shafer evidence", "combine"),
    "rules": ("a file of rules", "rules"),
}


class AnyModel(Protocol):
    kind: str


class _Format(Protocol):
    def parse(self, text: str, source: str) -> AnyModel: ...

    def render(self, model: AnyModel) -> str: ...


def read(path: files.Path) -> Model:
    return cast(Model, read_one_of(path, "network", "markov network"))


def read_diagram(path: files.Path) -> "DiagramModel":
    return cast("DiagramModel", read_one_of(path, "influence diagram"))


def read_one_of(path: files.Path, *kinds: str) -> AnyModel:
    model = read_any(path)
    if model.kind not in kinds:
        (found, command), (needed, _) = KINDS[model.kind], KINDS[kinds[0]]
        raise ModelError(f"{path}: This is {found}, and {needed} is needed. Try: credo {command}")
    return model


def read_any(path: files.Path) -> AnyModel:
    _check(path, (*_MODULES, *_JOINT_TABLES))
    if files.extension(path) in _JOINT_TABLES:
        from credo.formats.joint import read_joint

        return read_joint(path, None)
    with uncollected():
        return _format(path).parse(files.read_text(path, ModelError), str(path))


def write(model: AnyModel, path: files.Path, *, is_copy: bool = False) -> None:
    """A codebook is left out only of a copy, since the file that was copied still has it."""
    _check(path, _WRITTEN_FUZZY if model.kind == "fuzzy system" else _WRITTEN)
    with located(str(path)):
        if files.extension(path) not in _OWN:
            holder = _MODULES[files.extension(path)].upper()
            # A model with continuous variables has a refusal. NET alone can hold it.
            if holder != "NET" and (refusal := getattr(model, "refusal", None)):
                raise refusal(holder)
            check_codebook(model, holder, is_copy)
        try:
            with uncollected():
                data = _format(path).render(model).encode()
        except UnicodeError:
            raise ModelError("A label holds half of a character, which no file can hold.") from None
    with files.writing(path) as stream:
        stream.write(data)
    if isinstance(variables := getattr(model, "columns", None), Variables) and variables.unread:
        from credo.formats.decoration import described

        notice(f"{path}: lacks these parts of the original file: {described(variables.unread)}.")


def check_codebook(model: AnyModel, holder: str, is_copy: bool) -> None:
    variables = getattr(model, "columns", None)
    if not isinstance(variables, Variables):
        return
    coded = [variable.name for variable in variables if variable.cuts or variable.spellings]
    normals = getattr(model, "normals", ())
    coded += [normal.name for normal in normals if any(normal.notation) or normal.spellings]
    if coded:
        loss = f"{holder} cannot hold the cuts and spellings of {listing(coded)}."
        if not is_copy:
            raise ModelError(
                f"{loss} Save it as YAML. `credo convert` can then export its states and tables."
            )
        notice(f"{loss} They are left out.")


def check_writable(path: files.Path) -> None:
    _check(path, _WRITTEN)


def _check(path: files.Path, extensions: tuple[str, ...]) -> None:
    if files.extension(path) not in extensions:
        raise ModelError(
            f"{path}: a model file's name must end in one of {', '.join(extensions)}, "
            "with or without .gz after it."
        )


def _format(path: files.Path) -> _Format:
    return cast(_Format, import_module(f"{__name__}.{_MODULES[files.extension(path)]}"))
