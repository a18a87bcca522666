"""Where a run came from: the command, the folder, and the state of the user's repository."""

import os
import platform
import re
import shlex
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Origin:
    command: str
    folder: Path  # relative paths in the config start here
    import_path: tuple[str, ...]  # folders of the user's own modules
    git_commit: str | None
    git_dirty: bool  # whether tracked files differed from that commit
    process: tuple[str, int]  # the machine's name, and the process id

    @classmethod
    def here(cls, arguments: Sequence[str], folders: Sequence[Path] = ()) -> "Origin":
        """The origin of ``raterfuse`` with these `arguments`, started in this process."""
        commit = _git("rev-parse", "--verify", "HEAD")
        return cls(
            command=re.sub(r"(://[^/:@\s]+):[^@\s]+@", r"\1:***@", shlex.join(["raterfuse", *arguments])),
            folder=Path.cwd(),
            import_path=tuple(str(folder.absolute()) for folder in (*folders, Path())),
            git_commit=commit,
            git_dirty=bool(commit and _git("status", "--porcelain", "--untracked-files=no")),
            process=(platform.node(), os.getpid()),
        )

    @property
    def is_this_process(self) -> bool:
        return self.process == (platform.node(), os.getpid())

    def find_own_modules(self) -> None:
        """Let a worker import what the command could."""
        sys.path.extend(folder for folder in self.import_path if folder not in sys.path)

    def shown(self, path: Path) -> str:
        """`path` as the user would type it in the folder of the command."""
        return str(path.relative_to(self.folder) if path.is_relative_to(self.folder) else path)

    def as_record(self) -> dict[str, Any]:
        """What run.json keeps."""
        return {key: value for key, value in vars(self).items() if key != "process"} | {
            "folder": str(self.folder)
        }


def _git(*arguments: str) -> str | None:
    try:
        command = ["git", "--no-optional-locks", *arguments]
        return (
            subprocess.run(command, capture_output=True, text=True, errors="replace").stdout.strip() or None
        )
    except OSError:  # git is not installed
        return None
