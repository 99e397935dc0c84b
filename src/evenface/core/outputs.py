"""The one rule for outputs: a command replaces or removes only what it wrote, and never an input."""

import hashlib
import json
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from evenface.core.cached import cached_property
from evenface.core.errors import InputError
from evenface.core.files import atomic_path, sha256_of, write_files
from evenface.core.paths import paths_in
from evenface.core.progress import notice

FORMAT, VERSION = "evenface.outputs", 1
REPORT, RERUN = "report.html", "rerun.toml"
_REPORTERS = ("audit", "probe", "compare")
_ELSEWHERE = "Move or delete it, or choose another place for -o."

# A file's name, and its SHA-256. While a file is being replaced it has two, so a killed run leaves it ours.
Hashes = dict[str, list[str]]


@dataclass(frozen=True)
class Outputs:
    """The files that `command` keeps in `folder`, with a record of their hashes beside them.

    The record shows which of the `names` are still as we wrote them. No other file is ever touched.

    `recognise` takes the record's place for a file that holds its own checksum: it says whether the file is
    the command's own, as it was written.

    `private` lists the names that hold templates, or names with attributes, and are their owner's alone.
    """

    folder: Path
    command: str
    names: Collection[str]
    inputs: Sequence[os.PathLike[str]] = ()
    recognise: Callable[[Path], bool] | None = None
    private: Collection[str] = ()

    def __post_init__(self) -> None:
        if ".." in self.folder.parts:  # new/../out is out, though nothing is found there until new is made
            object.__setattr__(self, "folder", Path(os.path.realpath(self.folder)))

    def check(self, without: Collection[str] = ()) -> None:
        """Refuses unless every name can be written. `without` lists those that this run will not write."""
        nearest = next(
            each for each in (self.folder, *self.folder.absolute().parents) if os.path.lexists(each)
        )
        if not os.path.isdir(nearest):  # noqa: PTH112 (never raises)
            raise InputError("could not be written: this is no folder", _ELSEWHERE, file=nearest)
        if not os.access(nearest, os.W_OK | os.X_OK):
            raise InputError("could not be written: you may not", "Check its permissions.", file=nearest)
        _read_record(self._record_path)  # refuses a record that is damaged
        for name in self.names:
            if name not in without:
                self._claim(self._place(name))

    def write(self, contents: Mapping[str, str | bytes]) -> None:
        """Writes all of `contents` or none, and removes the command's earlier files that this run lacks."""
        replace(self, names=contents).check()
        files = self._placed(contents)
        seconds = [self._second(name) for name in (REPORT, RERUN) if name in self.names]
        earlier = {name: [held] for name in {*self.names, *files, *seconds} if (held := self._own_hash(name))}
        stale = [name for name in earlier if name not in files and not self._is_input(name)]
        hashes = {name: [hashlib.sha256(content).hexdigest()] for name, content in files.items()}
        old_and_new = {name: [*earlier.get(name, ()), *new] for name, new in hashes.items()}
        private = [place for name in self.private for place in (name, self._second(name))]
        # The record comes last here, so it is put in place first.
        write_files(self.folder, files | self._record(earlier | old_and_new), private)
        for name in stale:
            with suppress(OSError):  # it stays in the record, for the next run
                (self.folder / name).unlink()
        self._settle(hashes)
        if self._second(REPORT) in files:
            notice(f"{REPORT} is another command's report, so this one is {self._second(REPORT)}.")
        if self._second(RERUN) in files:
            notice(
                f"{RERUN} was an input and stays as it is. This run's options are in {self._second(RERUN)}."
            )

    def _placed(self, contents: Mapping[str, str | bytes]) -> dict[str, bytes]:
        """Gives each content as bytes, under the name that it will have."""
        files = {}
        for name, text in contents.items():
            content = text.encode() if isinstance(text, str) else text
            place = self._place(name)
            if name == RERUN and place != name and (self.folder / name).read_bytes() == content:
                continue  # the options that were read are this run's, and need no second copy
            files[place] = content
        return files

    @contextmanager
    def streaming(self) -> Iterator[Path]:
        """Gives a path at which to draft the one file in `names`, whose content need not fit in memory."""
        (name,) = self.names
        with atomic_path(self.folder / name, private=name in self.private) as draft:
            yield draft
            hashes = [sha256_of(draft)]
            earlier = filter(None, [self._claim(name)])
            write_files(self.folder, self._record({name: [*earlier, *hashes]}))
        self._settle({name: hashes})

    def _place(self, name: str) -> str:
        """Gives the name to write under. Ours makes way for another command's report, or an input."""
        if name == REPORT and os.path.lexists(self.folder / name) and not self._own_hash(name):
            others = (Outputs(self.folder, each, ()) for each in _REPORTERS if each != self.command)
            return self._second(name) if any(other._has_report() for other in others) else name
        return self._second(name) if name == RERUN and self._is_input(name) else name

    def _second(self, name: str) -> str:
        """Gives the name that a file has when its usual one is taken, such as probe-report.html."""
        return f"{self.command}-{name}"

    def _has_report(self) -> bool:
        return REPORT in (self._recorded or ())

    def _claim(self, name: str) -> str | None:
        """Refuses a name that we may not write. Gives the hash of our file there, or None if it is free."""
        path = self.folder / name
        if self._is_input(name):
            raise InputError(
                "this would be written over or among the input", "Write it elsewhere.", file=path
            )
        if not os.path.lexists(path):
            return None
        if path.is_symlink():
            raise InputError("this is a link, which evenface did not make", _ELSEWHERE, file=path)
        if path.is_dir():
            raise InputError("this is a folder", _ELSEWHERE, file=path)
        held = self._own_hash(name)
        if held or (path.is_file() and not path.stat().st_size):  # empty, as mktemp leaves it
            return held
        if self._recorded is None and self.recognise is None:
            problem = f"no {self._record_path.name} says that evenface wrote this, so it will not be replaced"
            remedy = "Choose another place for -o. If an earlier run left these files, delete them all."
            raise InputError(problem, remedy, file=path)
        problem = (
            f"`evenface {self.command.replace('-', ' ')}` did not write this file, or it was changed since"
        )
        raise InputError(f"{problem}, so it will not be replaced", _ELSEWHERE, file=path)

    def _own_hash(self, name: str) -> str | None:
        """Gives the file's hash if it is still as we wrote it, and otherwise None."""
        path, recorded = self.folder / name, self._recorded or {}
        try:
            if path.is_symlink() or not path.is_file():
                return None
            if self.recognise:
                return sha256_of(path) if self.recognise(path) else None
            listed = [each for key in recorded if self._same_name(key, name) for each in recorded[key]]
            return held if listed and (held := sha256_of(path)) in listed else None
        except OSError:
            return None

    def _same_name(self, listed: str, name: str) -> bool:
        """Whether two names are one file, as Fix.npy and fix.npy are on some disks."""
        if listed == name or listed.casefold() != name.casefold():
            return listed == name
        return _identity(self.folder / listed) == _identity(self.folder / name)

    def _is_input(self, name: str) -> bool:
        """Whether this file is an input under any name, or would be one more shard in an input's folder."""
        places = [self.folder / name, *([self.folder] if name.endswith(".npy") else [])]
        return any(found and found in self._input_identities for found in map(_identity, places))

    @cached_property
    def _input_identities(self) -> set[tuple[int, int] | None]:
        return set(map(_identity, self.inputs))

    @property
    def _record_path(self) -> Path:
        return self.folder / f".evenface-{self.command}.json"

    @cached_property
    def _recorded(self) -> Hashes | None:
        return _read_record(self._record_path)

    def _record(self, changes: Hashes) -> dict[str, bytes]:
        """Gives the record with these changes. It is read afresh, as another run may have added to it."""
        listed = _read_record(self._record_path) or {}
        files = {name: each for name, each in listed.items() if os.path.lexists(self.folder / name)} | changes
        record = {"format": FORMAT, "version": VERSION, "files": dict(sorted(files.items()))}
        return {self._record_path.name: (json.dumps(record, indent=1) + "\n").encode()}

    def _settle(self, hashes: Hashes) -> None:
        """Drops the old hashes from the record, once the new files are in place."""
        with suppress(InputError):  # the outputs are whole, and the record as it stands knows them
            write_files(self.folder, self._record(hashes))


def one_file(
    out: str | os.PathLike[str],
    command: str,
    suffix: str,
    inputs: Iterable[object],
    recognise: Callable[[Path], bool] | None = None,
) -> Outputs:
    """Refuses, before any work is done, a name of the wrong kind or one that may not be replaced.

    The file is private, as all that is written alone is: vectors, or tensors from which some can be had.
    """
    path = Path(out)
    outputs = Outputs(path.parent, command, [path.name], paths_in(inputs), recognise, private=[path.name])
    if path.suffix.lower() != suffix and not outputs._is_input(path.name):
        raise InputError(f"the output is a {suffix} file", f"Give it a name that ends in {suffix}.", file=out)
    outputs.check()
    return outputs


def _identity(path: os.PathLike[str]) -> tuple[int, int] | None:
    """Gives what all the names and links of one file have in common."""
    try:
        found = Path(path).stat()
    except OSError:
        return None
    return found.st_dev, found.st_ino


def _read_record(path: Path) -> Hashes | None:
    """Reads the hashes in a record. Gives None if there is no record, and refuses one that is unsound."""
    if not os.path.lexists(path):
        return None
    try:
        record = json.loads(path.read_bytes() if path.is_file() else b"")
        if record["format"] != FORMAT:
            raise ValueError("it is of another format")
        files = msgspec.convert(record["files"], Hashes) if record["version"] == VERSION else None
        if any(name in ("", "..") or Path(name).name != name or "\0" in name for name in files or ()):
            raise ValueError("it names a file outside its folder")
    except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
        problem = f"this record of what evenface wrote here could not be read ({error})"
        raise InputError(problem, _ELSEWHERE, file=path) from error
    if files is None:
        raise InputError("this folder was written by a later evenface", "Upgrade it.", file=path)
    return files
