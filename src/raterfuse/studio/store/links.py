"""The secret links: one for each rater, one for the researcher, and the open link for a crowd."""

import hashlib
import secrets
import sqlite3
from collections.abc import Iterable

# No rater can have these names, because a rater's name is stripped and never empty.
RESEARCHER, OPEN_LINK = "", " open link"


class Links:
    """The links that are valid while the server runs. Changes are in the store before they take effect."""

    def __init__(self, db: sqlite3.Connection, names: Iterable[str], address: str) -> None:
        self._db, self._address = db, address
        self._tokens: dict[str, str] = {}
        self._holders: dict[str, str] = {}
        self._replaced = {hashed(token) for (token,) in db.execute("SELECT token FROM replaced_links")}
        self.admit(names)

    def __contains__(self, name: str) -> bool:
        return name in self._tokens

    def token(self, name: str) -> str:
        return self._tokens[name]

    def link(self, name: str) -> str:
        return f"{self._address}/{self._tokens[name]}/"

    def holder(self, token: str) -> str | None:
        # Looked up by its hash, so that the time a look-up takes reveals nothing about the tokens.
        return self._holders.get(hashed(token))

    def was_replaced(self, token: str) -> bool:
        return hashed(token) in self._replaced

    def admit(self, names: Iterable[str]) -> None:
        """Make these holders' links valid. Those who have none yet get one."""
        with self._db as db:
            tokens = register_links(db, names)
        self._tokens |= tokens
        self._holders |= {hashed(token): name for name, token in tokens.items()}

    def replace(self, name: str) -> None:
        """Give the holder a new link. Their work stays theirs, and the old link opens nothing."""
        old = self._tokens[name]
        with self._db as db:
            db.execute("INSERT INTO replaced_links VALUES (?)", (old,))
            db.execute("UPDATE links SET token = ? WHERE rater = ?", (_new_token(), name))
            # The browser that joined a crowd could otherwise fetch the new link.
            db.execute("UPDATE raters SET ticket = NULL WHERE name = ?", (name,))
        del self._holders[hashed(old)]
        self._replaced.add(hashed(old))
        self.admit([name])


def register_links(db: sqlite3.Connection, names: Iterable[str]) -> dict[str, str]:
    """The token of each name, stored now if it has none."""
    tokens = {}
    for name in names:
        db.execute("INSERT OR IGNORE INTO links VALUES (?, ?)", (name, _new_token()))
        (tokens[name],) = db.execute("SELECT token FROM links WHERE rater = ?", (name,)).fetchone()
    return tokens


def hashed(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def _new_token() -> str:
    return secrets.token_hex(16)  # mail programs would cut a dash or an underscore off the end of a link
