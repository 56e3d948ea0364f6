"""Writes an export's files out of sight, and then puts all of them in place or none."""

import errno
import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import takewhile
from pathlib import Path

import xxhash

from sculpt.errors import SculptError
from sculpt.formats.files import temporary_beside, writing


class Stage:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.names: dict[str, None] = {}
        self.files: list[Path] = []
        """Where the files went, in the order they were asked for. Empty until the block has ended."""

    def path(self, name: str) -> Path:
        """Where to write the file that will be `name` in the export's folder. One that is not written is left out."""
        self.names[name] = None
        return self.folder / name


@contextmanager
def staging(path: Path) -> Iterator[Stage]:
    """For the files of the export called `path`, which go in its folder. `path` itself need not be one of them.

    Files that the last export of that name wrote, and this one does not, are removed unless they have been changed.
    """
    with writing(path), ExitStack() as undo:
        for folder in reversed(list(takewhile(lambda folder: not folder.exists(), path.parents))):
            undo.callback(_remove_if_empty, folder)
        with temporary_beside(path) as new:
            new.mkdir()
            stage = Stage(new)
            try:
                with writing(path):
                    yield stage
            except SculptError as error:
                raise SculptError(str(error).replace(str(new), str(path.parent))) from error
            names = [name for name in stage.names if (new / name).exists()]
            _commit(path, new, names)
        stage.files += [path.with_name(name) for name in names]
        undo.pop_all()


def _commit(path: Path, new: Path, names: list[str]) -> None:
    # A file and its sidecars always have the same names, so only other files need a record.
    record = path.with_name(f".{xxhash.xxh3_64_hexdigest(os.fsencode(path.name))}.sculpt-export")
    extra = {name: _digest(new / name) for name in names if not f"{name}.".startswith(f"{path.name}.")}
    stale = [file for file in _unchanged(record) if file.name not in names]
    if extra:
        (new / record.name).write_text(json.dumps(extra), "utf-8")
        names = [record.name, *names]
    elif record.exists():
        stale.append(record)

    with ExitStack() as undo:
        for number, file in enumerate(stale):
            undo.callback(file.replace(new / f"{new.name} stale {number}").replace, file)
        for number, name in enumerate(names):
            # A link is written through, as open() would do, instead of being replaced.
            target = Path(os.path.realpath(path.with_name(name)))
            if target.is_dir():
                raise IsADirectoryError(errno.EISDIR, f"{name} is a folder")
            # Nothing can fail after the last file, so an export of one file is never missing, even after a crash.
            if target.exists() and name != names[-1]:
                undo.callback(target.replace(new / f"{new.name} old {number}").replace, target)
            undo.callback((new / name).replace(target).unlink)
        undo.pop_all()


def _unchanged(record: Path) -> list[Path]:
    """The files of a record that are still as it wrote them. A damaged record lists none."""
    try:
        digests = dict(json.loads(record.read_bytes()))
    except FileNotFoundError, TypeError, ValueError:
        return []
    files = (file for file in record.parent.iterdir() if file.name in digests)
    return [file for file in files if file.is_file() and _digest(file) == digests[file.name]]


def _digest(file: Path) -> str:
    digest = xxhash.xxh3_64()
    with file.open("rb") as stream:
        while block := stream.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
