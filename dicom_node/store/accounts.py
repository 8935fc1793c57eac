"""The console's accounts."""

import re
from contextlib import suppress
from dataclasses import dataclass

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from analysis.errors import SetupError
from dicom_node.store.audit import Action
from dicom_node.store.roles import Role
from dicom_node.store.store import Store

SHORTEST_PASSWORD, LONGEST_PASSWORD = 12, 256
HASHER = PasswordHasher()


@dataclass(frozen=True)
class Account:
    name: str
    role: Role
    password_hash: str

    @property
    def actor(self) -> str:
        return f"console {self.name}"


@dataclass(frozen=True)
class Accounts:
    store: Store

    def all(self) -> list[Account]:
        rows = self.store.database.run("SELECT * FROM accounts ORDER BY name")
        return [Account(name, Role(role), password_hash) for name, role, password_hash in rows]

    def named(self, name: str) -> Account | None:
        return next((account for account in self.all() if account.name == name.strip().lower()), None)

    def verified(self, name: str, password: str) -> Account | None:
        if (account := self.named(name)) is None:
            HASHER.hash(password)  # as slow as a wrong password, so that names cannot be told from the time
            return None
        with suppress(VerificationError):
            HASHER.verify(account.password_hash, password)
            return account
        return None

    def check_free(self, name: str) -> None:
        if not re.fullmatch(r"[a-z0-9][a-z0-9._@-]{0,63}", name.lower()):
            raise SetupError("A name has up to 64 letters, digits and . _ @ -")
        if self.named(name):
            raise SetupError(f"There is an account {name} already")

    def add(self, name: str, role: Role, password: str, actor: str) -> None:
        self.check_free(name)
        self._write(
            "INSERT INTO accounts VALUES (?, ?, ?)", name, actor, f"added as {role}", role, _hashed(password)
        )

    def set_password(self, name: str, password: str, actor: str) -> None:
        statement = "UPDATE accounts SET password_hash = ?2 WHERE name = ?1"
        self._write(statement, self.existing(name).name, actor, "new password", _hashed(password))

    def set_role(self, name: str, role: Role, actor: str) -> None:
        self._write(
            "UPDATE accounts SET role = ?2 WHERE name = ?1",
            self.existing(name).name,
            actor,
            f"now {role}",
            role,
        )

    def remove(self, name: str, actor: str) -> None:
        self._write("DELETE FROM accounts WHERE name = ?", self.existing(name).name, actor, "removed")

    def existing(self, name: str) -> Account:
        if (account := self.named(name)) is None:
            raise SetupError(f"There is no account {name}; see `hepanode user list`")
        return account

    def _write(self, statement: str, name: str, actor: str, what: str, *values: str) -> None:
        with self.store.database.transaction():
            self.store.database.run(statement, name.lower(), *values)
            self.store.audit.record(actor, Action.ACCOUNT, None, f"{name.lower()}: {what}")


def _hashed(password: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise SetupError(f"A password has {SHORTEST_PASSWORD} to {LONGEST_PASSWORD} characters")
    return HASHER.hash(password)
