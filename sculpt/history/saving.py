"""Writes a world file: only what has changed if it is the one last read or written, and otherwise a new one."""

import os
import secrets
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sculpt.errors import SculptError
from sculpt.field.survey import settle_brushed
from sculpt.formats.files import put_in_place, quoted, temporary_beside
from sculpt.geometry.asset import Asset
from sculpt.history import codec, contents, database
from sculpt.history.history import History


@dataclass
class Link:
    """What a file held when this world last read or wrote it."""

    file: Path
    identity: str = ""
    """Every save makes up a new one."""
    status: tuple[int, ...] = ()
    tokens: dict[str, dict[int, Any]] = field(default_factory=dict)
    sums: dict[str, dict[int, int]] = field(default_factory=dict)
    position: int = 0
    has_history: bool = True

    @property
    def total(self) -> int:
        """Of all checksums, which tells whether a row is missing or left over from another save."""
        return sum(sum(sums.values()) for sums in self.sums.values()) % 2**63


def status_of(file: Path) -> tuple[int, ...]:
    status = file.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def read_about(connection: sqlite3.Connection, assets: dict[int, Asset] | None = None) -> dict[str, Any]:
    with codec.parsing("its description"):
        ((_, _, blob),) = database.rows(connection, "world")
        return dict(codec.unpack_json(blob, assets))


def save(
    history: History, about: dict[str, Any], file: Path, link: Link | None, expected: str | None, with_history: bool
) -> Link:
    """`about` is what else the world wants back. With `expected`, the file must be missing or have that identity."""
    field = history.field
    field.check_idle()
    settle_brushed(field)
    tables = contents.terrain(field) | (contents.past(history) if with_history else {})
    about = about | {
        "shape": (field.lattice.rows, field.lattice.cols),
        "cell_size": field.lattice.cell_size,
        "base_range": field.base_range,
        "plan": field.plan if with_history or not history.position else _unrepeatable(field.plan),
        "base_plan": history.origin.plan if with_history else None,
        "position": history.position * with_history,
    }
    tables["assets"] = contents.assets(about, tables.get("steps", contents.NOTHING).tokens.values())

    def write(connection: sqlite3.Connection, old: Link) -> Link:
        new = Link(file, secrets.token_hex(16), position=about["position"], has_history=with_history)
        for name in database.TABLES[1:]:
            table, known = tables.get(name, contents.NOTHING), old.tokens.get(name, {})
            gone = known.keys() - table.tokens.keys()
            connection.executemany(f"DELETE FROM {name} WHERE id = ?", [(number,) for number in gone])
            changed = sorted(
                n for n, token in table.tokens.items() if (was := known.get(n, known)) is not token and was != token
            )
            sums = {number: value for number, value in old.sums.get(name, {}).items() if number not in gone}
            for number, blob in zip(changed, table.blobs(changed), strict=True):
                sums[number] = database.write_row(connection, name, number, blob)
                field.gpu.guard.checkpoint()
            new.tokens[name], new.sums[name] = table.tokens, sums
        database.write_row(connection, "world", 0, codec.pack_json(about | {"save": new.identity, "total": new.total}))
        connection.execute("COMMIT")
        return new

    with database.writing(file):
        with _claimed(file, expected) as connection:
            # Dropping the history must leave none of it behind in free pages.
            is_same = (
                connection and link and link.status == status_of(file) and link.identity == _identity(connection, file)
            )
            try:
                new = write(connection, link) if connection and link and is_same and with_history else None
            except sqlite3.DatabaseError as error:
                if not getattr(error, "sqlite_errorname", "").startswith("SQLITE_CORRUPT"):
                    raise
                new = None  # Damage that reading never met, such as in its list of free pages. A new file has none.
        if not new:
            with temporary_beside(file) as temporary:
                with closing(database.create(temporary)) as connection:
                    new = write(connection, Link(file))
                with _claimed(file, expected) as connection:
                    if connection and os.name == "nt":  # Which cannot replace an open file.
                        connection.close()
                    # A journal that no database has taken back would be applied to the new one.
                    file.with_name(f"{file.name}-journal").unlink(missing_ok=True)
                    put_in_place(temporary, file)
        new.status = status_of(file)
    return new


def _unrepeatable(plan: Mapping[str, Any]) -> dict[str, Any]:
    """Without its strokes, a world that was generated again would lose their work."""
    return {name: value for name, value in plan.items() if name != "kind"}


def _identity(connection: sqlite3.Connection, file: Path) -> object:
    try:
        database.check_format(connection, file)
        return str(read_about(connection).get("save"))
    except SculptError, sqlite3.DatabaseError:
        return None


@contextmanager
def _claimed(file: Path, expected: str | None) -> Iterator[sqlite3.Connection | None]:
    """Holds the file's write lock, if it is a database at all."""
    if not file.exists():
        yield None
        return
    if not os.access(file, os.W_OK):
        raise PermissionError("it is read-only")
    with closing(database.connect(file)) as connection:
        try:
            connection.execute("BEGIN IMMEDIATE")
        except sqlite3.DatabaseError as error:
            if isinstance(error, sqlite3.OperationalError):
                raise
        if expected and (not connection.in_transaction or expected != _identity(connection, file)):
            raise SculptError(
                f"{quoted(file)} has been changed by something else since this world read or wrote it; "
                "save under another name, or pass overwrite=True to replace it"
            )
        if connection.in_transaction:
            yield connection
            return
    yield None  # Closed first, since Windows cannot replace an open file.
