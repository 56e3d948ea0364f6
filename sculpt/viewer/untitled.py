"""A world with no file of the user's is kept in the state folder, so that it too has a journal."""

import os
import secrets
from contextlib import suppress
from pathlib import Path

import platformdirs
import psutil

from sculpt import WORLD_SUFFIX


def state_folder() -> Path:
    return platformdirs.user_state_path("sculpt")


class Untitled:
    """Beside the file lie the Python for its base terrain, and until the first edit a mark that there has been none."""

    def __init__(self, file: Path) -> None:
        self.file, self._base, self._mark = file, Path(f"{file}.base"), Path(f"{file}.untouched")

    @classmethod
    def new(cls, base: str, is_touched: bool) -> Untitled:
        untitled = cls(state_folder() / f"untitled-{os.getpid()}-{secrets.token_hex(4)}{WORLD_SUFFIX}")
        with suppress(OSError):  # Saving the world there will say what is wrong.
            state_folder().mkdir(parents=True, exist_ok=True)
            untitled._base.write_text(base, "utf-8")
            if not is_touched:
                untitled._mark.touch()
        return untitled

    @classmethod
    def orphans(cls) -> list[Untitled]:
        """Those with work in them whose program has ended without closing them, newest first."""
        found = []
        for file in state_folder().glob(f"untitled-*-*{WORLD_SUFFIX}"):
            if (pid := file.name.split("-")[1]).isdecimal() and not psutil.pid_exists(int(pid)):
                if (orphan := cls(file))._mark.exists():
                    orphan.discard()
                else:
                    found.append(orphan)
        return sorted(found, key=lambda orphan: -orphan.time)

    @property
    def base(self) -> str | None:
        with suppress(OSError, ValueError):
            return self._base.read_text("utf-8")
        return None

    @property
    def time(self) -> float:
        return max([path.stat().st_mtime for path in self._files()], default=0)

    def touch(self) -> None:
        self._mark.unlink(missing_ok=True)

    def discard(self) -> None:
        for path in self._files():
            with suppress(OSError):
                path.unlink()

    def _files(self) -> list[Path]:
        return sorted(self.file.parent.glob(f"{self.file.name}*"))
