"""An audit's options: their checks, and the TOML file that holds them."""

import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import msgspec
import tomli_w

from evenface.auditing.thresholds import parse_threshold
from evenface.core.errors import InputError
from evenface.core.paths import spelled
from evenface.core.progress import notice
from evenface.read.options import FILES, ReadOptions, Source, names, several

VERSION = 1
_PATHS = ("inputs", *FILES, "mitigation", "photos", "about")
_WORDING = ("rename", "verbose")  # they change no figure, so the JSON leaves them out
_ALWAYS_RECORDED = (
    "group", "score", "columns", "format", "group_by_file", "distance", "metric", "normalise", "drop_repeats",
    "max_faces", "fmr", "threshold", "impostors", "gate", "identification", "names", "seed",
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class AuditOptions(ReadOptions):
    """All that decides an audit's result. How it is run (device, scheduler, checkpoint) is not here."""

    inputs: tuple[Source, ...] = ()
    mitigation: Source | None = None
    photos: Source | None = None
    normalise: bool = False
    fmr: tuple[float, ...] = ()
    threshold: tuple[float | str, ...] = ()  # the text is NAME=T
    impostors: Literal["within", "all"] = "within"
    gate: tuple[str, ...] = ()
    unscored: Literal["apart", "non-match"] | None = None
    independent_pairs: bool = False
    identification: bool = False
    names: bool = False
    rename: tuple[str, ...] = ()
    about: Source | None = None
    verbose: bool = False
    certify: tuple[float, ...] = ()
    baseline: Source | None = None  # once resolved, text is a system's name

    def settings(self) -> dict[str, Any]:
        """Those that are no file or data. The JSON and the name of saved progress depend on their order."""
        later = (f for f in fields(self) if f.name not in (*_PATHS, *_WORDING, "baseline"))
        later = (f for f in later if getattr(self, f.name) != f.default)
        return self.recorded([*_ALWAYS_RECORDED, *(field.name for field in later)])

    def as_toml(self, folder: Path) -> str | None:
        """For a file in `folder`. None if TOML cannot name an input: in memory, or not in UTF-8."""
        table: dict[str, Any] = {"version": VERSION}
        for name in _PATHS:
            sources = several(getattr(self, name))
            if not all(isinstance(source, str | os.PathLike) and str(source) != "-" for source in sources):
                return None
            if paths := [_relative(Path(source), folder) for source in sources]:
                if any(path != spelled(path) for path in paths):
                    notice("An input's path is not UTF-8, which TOML cannot hold: no rerun.toml is written.")
                    return None
                table[name] = paths if name == "inputs" or len(paths) > 1 else paths[0]
        if isinstance(self.baseline, str):
            table["baseline"] = self.baseline
        elif self.baseline is not None:
            file, system = saved_audit(self.baseline)
            if file is None:
                return None
            table["baseline"] = f"./{spelled(_relative(file, folder))}" + f"#{system}" * bool(system)
        table |= {name: getattr(self, name) for name in _WORDING if getattr(self, name)}
        return tomli_w.dumps(
            table | {name: value for name, value in self.settings().items() if value is not None}
        )


def saved_audit(baseline: object) -> tuple[Path | None, str | None]:
    """The file that a baseline names, if there is one; and the system in it, written FILE#SYSTEM."""
    if not isinstance(baseline, str | os.PathLike):
        return None, None
    text = os.fspath(baseline)
    for name, _, system in ((text, "", ""), text.rpartition("#")):
        for path in (Path(name), Path(name, "audit.json")):
            if name and os.path.isfile(path):  # noqa: PTH113 (never raises)
                return path, system or None
    return None, None


def audit_options(given: Mapping[str, Any], config: str | os.PathLike[str] | None) -> AuditOptions:
    """What is `given` (not None) overrules the file."""
    values = {} if config is None else _read(Path(config))
    known = {name: value for name, value in given.items() if name in AuditOptions.__dataclass_fields__}
    values |= {name: _checked(name, value, None) for name, value in known.items() if value is not None}
    options = AuditOptions(**values).expanded()
    options = replace(options, inputs=options.files_of(options.inputs))
    if options.seed < 0:
        raise InputError(f"seed cannot be {options.seed}", "Give a whole number, 0 or more.", file=config)
    for flag in ("fmr", "certify"):
        if bad := [target for target in getattr(options, flag) if not 0 < target < 1]:
            raise InputError(
                f"--{flag} {bad[0]:g} is not between 0 and 1",
                "Give a share: 0.01 for 1%, 1e-4 for 1 in 10,000.",
            )
    parsed = zip(options.threshold, map(parse_threshold, options.threshold), strict=True)
    return replace(
        options, threshold=tuple(value if name is None else text for text, (name, value) in parsed)
    )


def _read(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"could not be read: {error.strerror}", "Check the path.", file=path) from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"this is not TOML in UTF-8: {error}", "Mend or save it so.", file=path) from error
    if table.pop("version", VERSION) != VERSION:
        raise InputError(
            "these options are of a version that this evenface does not know", "Upgrade it.", file=path
        )
    values = {}
    for key, value in table.items():
        name = key.replace("-", "_")
        if name == "baseline" and isinstance(value, str) and re.search(r"/|\.json", value):
            value = path.parent / value if saved_audit(path.parent / value)[0] else value
        if name in _PATHS:
            listed = value if isinstance(value, list) else [value]
            if not listed or not all(isinstance(each, str) for each in listed):
                raise InputError(f"{key} is not a path", "Give one in quotes, or a list of them.", file=path)
            paths = [path.parent / each for each in listed]
            value = paths if name == "inputs" or len(paths) > 1 else paths[0]
        values[name] = _checked(name, value, path)
    return values


def _checked(name: str, value: Any, file: Path | None) -> Any:
    kinds = {field.name: field.type for field in fields(AuditOptions)}
    if name not in kinds:
        raise InputError(f"there is no option {name!r}", f"Choose from: {', '.join(kinds)}.", file=file)
    if name in (*_PATHS, "baseline"):
        return tuple(each for given in value for each in several(given)) if name == "inputs" else value
    value = value.tolist() if hasattr(value, "tolist") else value
    if name == "no_score" or (name in ("map", "rename") and isinstance(value, Mapping)):
        value = names(value) if isinstance(value, Iterable | int | float) else value
    if name == "threshold" and isinstance(value, Mapping):
        value = [f"{system}={each}" for system, own in value.items() for each in names(own)]
    if getattr(AuditOptions, name) == ():
        listed = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        value = [each.item() if hasattr(each, "item") else each for each in listed]
    try:
        return msgspec.convert(value, kinds[name])
    except msgspec.ValidationError as error:
        literals = (kind for kind in (kinds[name], *get_args(kinds[name])) if get_origin(kind) is Literal)
        choices = get_args(next(literals, None))
        remedy = f"Choose from: {', '.join(choices)}." if choices else f"{error}."
        raise InputError(f"{name} cannot be {value!r}", remedy, file=file) from error


def _relative(path: Path, folder: Path) -> str:
    try:
        return Path(os.path.relpath(path.absolute(), folder.resolve())).as_posix()
    except ValueError:  # another drive
        return path.absolute().as_posix()
