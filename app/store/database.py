"""The SQLite file. All access happens on one thread of its own, so a busy disk never stalls the window."""

import asyncio
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TypeVar

import apsw

from app.host.files import explain
from app.protocol.errors import MaxwellError
from app.store.migrations import MIGRATIONS

T = TypeVar("T")


class Database:
    def __init__(self, path: Path, migrations: Mapping[str, str] = MIGRATIONS, patience: float = 5) -> None:
        """`patience` is how many seconds to wait for another process's lock."""
        self._path = path
        self._migrations = migrations
        self._patience = patience
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="database")
        self._connection: apsw.Connection | None = None

    async def read(self, query: Callable[[apsw.Connection], T]) -> T:
        return await self._run(query, "BEGIN")

    async def write(self, change: Callable[[apsw.Connection], T]) -> T:
        """One transaction, on disk when this returns."""
        return await self._run(change, "BEGIN IMMEDIATE")

    async def scrub(self) -> None:
        """Await this after deleting or changing entries. Their old text is then in none of the store's files."""
        await self._run(lambda db: db.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE), None)

    async def close(self) -> None:
        if self._connection is not None:
            await asyncio.wrap_future(self._thread.submit(self._connection.close))
        self._thread.shutdown(wait=False)

    async def _run(self, work: Callable[[apsw.Connection], T], begin: str | None) -> T:
        def run() -> T:
            with self._failures():
                self._connection = self._connection or self._open()
                with _transaction(self._connection, begin) if begin else nullcontext():
                    return work(self._connection)

        return await asyncio.wrap_future(self._thread.submit(run))

    def _open(self) -> apsw.Connection:
        self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        connection = apsw.Connection(str(self._path))
        try:
            connection.set_busy_timeout(int(self._patience * 1000))
            connection.pragma("journal_mode", "wal")
            connection.pragma("synchronous", "full")
            connection.pragma("foreign_keys", True)
            connection.pragma("secure_delete", True)
            if self._pending(connection):
                self._migrate(connection)
        except BaseException:
            connection.close()
            raise
        return connection

    def _pending(self, connection: apsw.Connection) -> list[str]:
        applied = set()
        if connection.table_exists(None, "migrations"):
            applied = {name for (name,) in connection.execute("SELECT name FROM migrations")}
        if applied - self._migrations.keys():
            raise MaxwellError(f"{self._path} was written by a newer Maxwell.", "Update Maxwell to open it.")
        return [name for name in self._migrations if name not in applied]

    def _migrate(self, connection: apsw.Connection) -> None:
        with _transaction(connection, "BEGIN IMMEDIATE"):
            connection.execute("CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY) STRICT")
            # Asked again under the lock: another process may have been quicker.
            for name in self._pending(connection):
                connection.execute(self._migrations[name])
                connection.execute("INSERT INTO migrations VALUES (?)", (name,))

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except (apsw.BusyError, apsw.LockedError) as error:
            raise MaxwellError(
                f"The database {self._path} is locked by another program.",
                "Close that program and try again.",
            ) from error
        except apsw.FullError as error:
            raise MaxwellError(
                f"The disk is full, so {self._path} cannot be written.", "Free some space and try again."
            ) from error
        except (apsw.NotADBError, apsw.CorruptError) as error:
            raise MaxwellError(
                f"The database {self._path} is damaged ({error}).",
                "It was left as it is. Restore it from a backup, or move it away to start afresh.",
            ) from error
        except (apsw.CantOpenError, apsw.IOError, apsw.ReadOnlyError) as error:
            raise MaxwellError(
                f"Cannot use the database {self._path} ({error}).",
                "Check that the disk is not full and that you may write to that folder.",
            ) from error
        except OSError as error:
            raise explain(error) from error


@contextmanager
def _transaction(connection: apsw.Connection, begin: str) -> Iterator[None]:
    connection.execute(begin)
    try:
        yield
        connection.execute("COMMIT")
    finally:
        if connection.in_transaction:
            connection.execute("ROLLBACK")
