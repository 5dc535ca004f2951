"""Fuzz one reader with atheris. Any outcome but a model or a `credo.Error` stops the run.

python tests/formats/fuzz.py net -max_total_time=600
"""

import contextlib
import re
import shutil
import sys
import tempfile
import warnings
from importlib import import_module
from pathlib import Path

import atheris

SAMPLES = Path(__file__).with_name("samples")
EXTENSIONS = {"xmlbif": "xml"}
# The readers' logic is in regular expressions, which give no coverage. Their words stand in for it.
KEYWORD = re.compile(r'"([\w#@*]{1,20})"|\b([a-z]{3,12})\b(?=[|)\\])')
ODD_VALUES = [
    "nan",
    "inf",
    "-1",
    "1e308",
    "1e-400",
    "0",
    "99999999999",
    "²",
    '\\"',
    "\\",
    "%",
    "//",
]

with atheris.instrument_imports(include=["credo"]):
    import credo
    from credo.formats import uai

    name = sys.argv.pop(1)
    reader = import_module(f"credo.formats.{name}")
    for lazy in (
        "formats.uai_diagram",
        "formats.properties",
        "formats.net_normals",
        "model.diagram",
    ):
        import_module(f"credo.{lazy}")


def read(data):
    text = data.decode(errors="replace")
    with contextlib.suppress(credo.Error):
        if name != "uai":
            reader.parse(text, "fuzzed")
            return
        # One input holds a model and the files that go beside it.
        text, *others = text.split("~")
        for extension, other in zip(("evid", "id", "pvo"), others, strict=False):
            (scratch / f"m.{extension}").write_text(other, "utf-8")
        if others:
            credo.read_uai_evidence(scratch / "m.evid")
        uai.parse(text, str(scratch / "m.uai"))


def prepare():
    seeds = scratch / "seeds"
    seeds.mkdir()
    for sample in SAMPLES.glob(f"*.{EXTENSIONS.get(name, name)}"):
        shutil.copy(sample, seeds)
    if name == "uai":
        parts = ("outing.uai", "garden.evid", "outing.id", "outing.pvo")
        (seeds / "all").write_text("~".join((SAMPLES / part).read_text() for part in parts))
    words = {"".join(found) for found in KEYWORD.findall(Path(reader.__file__).read_text("utf-8"))}
    coded = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in [*words, *ODD_VALUES])
    (scratch / "words").write_text("".join(f'"{word}"\n' for word in coded))
    return [str(seeds), f"-dict={scratch / 'words'}", "-timeout=25", "-print_final_stats=1"]


scratch = Path(tempfile.mkdtemp(prefix="credo-fuzz-"))
warnings.simplefilter("error")
warnings.simplefilter("ignore", credo.Notice)
atheris.Setup([sys.argv[0], *prepare(), *sys.argv[1:]], read)
atheris.Fuzz()
