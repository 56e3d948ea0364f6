"""The SQLite container of a world file: tables of checksummed blobs, read with suspicion and written atomically."""

import os
import sqlite3
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

import xxhash

from sculpt.errors import SculptError
from sculpt.formats.files import PathLike, local_file, quoted, unreadable
from sculpt.history.codec import Damaged

WORLD_SUFFIX = ".sculpt"
VERSION = 1
TABLES: tuple[str, ...] = ("world", "tiles", "columns", "chunks", "paint", "assets")
TABLES += ("base_tiles", "base_columns", "base_chunks", "base_paint", "steps", "patches")

_APPLICATION = int.from_bytes(b"SCLP")
_SCHEMA = [
    f"CREATE TABLE {name} (id INTEGER PRIMARY KEY, checksum INTEGER NOT NULL, data BLOB NOT NULL)" for name in TABLES
]
_WAIT_SECONDS = 30


def checksum(table: str, number: int, data: bytes) -> int:
    """It covers the row's place too, so that a sound blob in the wrong row is caught."""
    return xxhash.xxh3_64_intdigest(data, seed=xxhash.xxh3_64_intdigest(f"{table} {number}".encode())) >> 1


class _Connection(sqlite3.Connection):
    """Closes its cursors with it. One that an error left half read would keep the file open, and locked."""

    @cached_property
    def _cursors(self) -> weakref.WeakSet[sqlite3.Cursor]:
        return weakref.WeakSet()

    def execute(self, sql: str, parameters: Any = (), /) -> sqlite3.Cursor:
        self._cursors.add(cursor := super().execute(sql, parameters))
        return cursor

    def close(self) -> None:
        while self._cursors:
            self._cursors.pop().close()
        super().close()


def connect(file: Path, mode: str = "rw", wait: float = _WAIT_SECONDS) -> sqlite3.Connection:
    """SQLite falls back to reading where it may not write. Where it may, it first takes back any unfinished save."""
    # The whole path is quoted: `as_uri` makes a host of the server in a Windows network path, which SQLite refuses.
    uri = f"file:{quote(os.fsencode(file), safe='')}?mode={mode}"
    database = _Connection(uri, timeout=wait, isolation_level=None, check_same_thread=False, uri=True)
    database.execute("PRAGMA trusted_schema = OFF")
    return database


def is_busy(error: Exception) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY")


def create(file: Path) -> sqlite3.Connection:
    """In an open transaction. The file is not yet anyone's world, so it needs no journal."""
    database = connect(file, "rwc")
    settings = "journal_mode = OFF", "synchronous = OFF", "page_size = 4096", "auto_vacuum = FULL"
    for setting in (*settings, f"application_id = {_APPLICATION}", f"user_version = {VERSION}"):
        database.execute(f"PRAGMA {setting}")
    for statement in ("BEGIN", *_SCHEMA):
        database.execute(statement)
    return database


def check_format(database: sqlite3.Connection, file: Path) -> None:
    """Call inside a transaction. Only our own tables will do, since a view or a trigger is code."""
    application, version, pages, size = (
        database.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("application_id", "user_version", "page_count", "page_size")
    )
    if file.stat().st_size < max(pages, 1) * size:
        raise Damaged("it is cut short")
    if application != _APPLICATION:
        raise unreadable(file, "it is another program's SQLite database, not a sculpt world")
    if version > VERSION:
        raise unreadable(
            file, f"it has the newer format version {version}, and this sculpt reads up to {VERSION}; upgrade sculpt"
        )
    if version < 1 or [sql for (sql,) in database.execute("SELECT sql FROM sqlite_master")] != _SCHEMA:
        raise Damaged("its tables are not those of a world")


def rows(database: sqlite3.Connection, table: str) -> Iterator[tuple[int, int, bytes]]:
    """Each row's number, checksum and data, in order."""
    for number, stored, data in database.execute(f"SELECT id, checksum, data FROM {table} ORDER BY id"):
        if not isinstance(data, bytes) or stored != checksum(table, number, data):
            raise Damaged(f"row {number} of its {table} fails its checksum")
        yield number, stored, data


def write_row(database: sqlite3.Connection, table: str, number: int, data: bytes) -> int:
    """Returns its checksum."""
    value = checksum(table, number, data)
    database.execute(f"INSERT OR REPLACE INTO {table} VALUES (?, ?, ?)", (number, value, data))
    return value


@contextmanager
def reading(path: PathLike) -> Iterator[sqlite3.Connection]:
    """One unchanging state of a world file. Whatever is wrong with it becomes a SculptError that says so."""
    file = local_file(path)
    try:
        with closing(connect(file)) as database:
            database.execute("BEGIN")
            check_format(database, file)
            yield database
    except (Damaged, sqlite3.Error, UnicodeError) as error:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_BUSY", "SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_IOERR")):
            raise unreadable(
                path, f"{error}; wait for any program that is saving it, and check its permissions"
            ) from error
        with file.open("rb") as stream:
            head = stream.read(32)
        if not b"SQLite format 3\0".startswith(head[:16]):
            raise unreadable(
                path, "it is not a sculpt world; a heightmap needs its own suffix, and in Python World.from_file"
            ) from error
        is_short = file.stat().st_size < max(int.from_bytes(head[16:18]) * int.from_bytes(head[28:]), 100)
        cause = "it is cut short" if is_short else error
        raise unreadable(path, f"the file is damaged: {cause}; use a backup, or copy it again") from error


@contextmanager
def writing(path: PathLike) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        remedy = (
            "another program is using it" if is_busy(error) else "choose a file in a writable folder with free space"
        )
        raise SculptError(f"cannot write {quoted(path)}: {error}; {remedy}") from error
