"""What the public networks and diagrams share: they hold a model, and never change."""

from typing import TYPE_CHECKING, Any, Generic, NoReturn, Self, TypeVar

from credo import formats, notebook
from credo.files import Path
from credo.inference.engine import MEMORY_LIMIT
from credo.inference.planner import read_byte_size

if TYPE_CHECKING:
    from credo.model import Model
    from credo.model.appearance import Appearance
    from credo.model.diagram import DiagramModel

Held = TypeVar("Held", bound="Model | DiagramModel")


class Face(Generic[Held]):
    __slots__ = ("_memory_limit", "_model")
    _memory_limit: int
    _model: Held

    _repr_html_ = notebook.html

    @classmethod
    def _of(cls, model: Held, memory_limit: int = MEMORY_LIMIT) -> Self:
        face = object.__new__(cls)
        face._hold(model, memory_limit)
        return face

    def _hold(self, model: Held, memory_limit: int = MEMORY_LIMIT) -> None:
        object.__setattr__(self, "_model", model)
        object.__setattr__(self, "_memory_limit", memory_limit)
        for name, helper in self._helpers().items():
            object.__setattr__(self, name, helper)

    def _helpers(self) -> dict[str, object]:
        """A subclass's own attributes, made from the model."""
        return {}

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("A model cannot be changed. Build a new one.")

    def __reduce__(self) -> tuple[Any, ...]:
        return self._of, (self._model, self.memory_limit)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self._model.size}>"

    @property
    def variables(self) -> tuple[str, ...]:
        return self._model.variables.names

    def states(self, variable: str) -> tuple[str, ...]:
        return self._model.variables.states[self._position(variable)]

    def appearance(self, name: str, /) -> "Appearance":
        """A node's title, position, comment and submodel."""
        return self._model.columns[self._model.columns.position(name)].appearance

    @property
    def memory_limit(self) -> int:
        """The bytes that one question may take."""
        return self._memory_limit

    def with_memory_limit(self, limit: int | str) -> Self:
        """The same model with another limit: a number of bytes, or text such as "8 GB"."""
        return self._of(self._model, read_byte_size(limit))

    def save(self, path: Path) -> None:
        """Write the format that the extension names. The file is replaced whole or not at all."""
        formats.write(self._model, path)

    def to_pgmpy(self) -> Any:
        from credo.peers.pgmpy import write

        return write(self._model)

    def to_pyagrum(self) -> Any:
        from credo.peers.pyagrum import write

        return write(self._model)

    def to_networkx(self) -> Any:
        """A graph whose nodes have the keys of the YAML file as attributes."""
        from credo.peers.networkx import write

        return write(self._model)

    def _position(self, variable: object) -> int:
        return self._model.variables.position(variable)
