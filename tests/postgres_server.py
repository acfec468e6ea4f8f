"""A PostgreSQL server of our own, for tests and benchmarks, on a free port of 127.0.0.1."""

import os
import shutil
import socket
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

USER = "analyst"
PASSWORD = "tr0ub4dor-horse"


def programs() -> Path | None:
    """The folder with initdb and pg_ctl. Debian keeps them off the PATH."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return Path(found).resolve().parent if found else None


@dataclass(frozen=True)
class Server:
    """Only the process that made the server has the `control` to start and stop it."""

    port: int
    control: Callable[..., None] | None = field(default=None, repr=False)
    options: str = field(default="", repr=False)

    def start(self) -> None:
        self.control("start", "--wait", "--log=log", "-o", self.options)

    def crash(self) -> None:
        """Stop at once, as in a failure. The next start recovers from the write-ahead log."""
        self.control("stop", "--mode=immediate")

    def new_database(self, name: str) -> str:
        """The URL of a new, empty database."""
        self.run(f"CREATE DATABASE {name}")
        return self.url().removesuffix("postgres") + name

    def url(self, password: str | None = PASSWORD, user: str = USER) -> str:
        login = user if password is None else f"{user}:{password}"
        return f"postgresql://{login}@127.0.0.1:{self.port}/postgres"

    def run(self, statement: str) -> list[tuple]:
        import psycopg

        with psycopg.connect(self.url(), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def load(self, table: str, csv: Path, dates: tuple[str, ...] = ()) -> None:
        """Make a table of a CSV file, with the types that its first rows suggest."""
        import pandas as pd
        import psycopg

        types = {"i": "bigint", "f": "double precision", "b": "boolean"}
        columns = ", ".join(
            f'"{name}" {"date" if name in dates else types.get(dtype.kind, "text")}'
            for name, dtype in pd.read_csv(csv, nrows=20_000).dtypes.items()
        )
        with psycopg.connect(self.url()) as connection, csv.open("rb") as file:
            connection.execute(f"CREATE TABLE {table} ({columns})")
            with connection.cursor().copy(f"COPY {table} FROM STDIN (FORMAT csv, HEADER)") as copy:
                shutil.copyfileobj(file, copy)


@contextmanager
def running(folder_of_programs: Path) -> Iterator[Server]:
    # PostgreSQL refuses to run as root.
    owner = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
    with TemporaryDirectory(prefix="claimsift-postgres-") as scratch, socket.socket() as probe:
        folder = Path(scratch)
        (folder / "password").write_text(PASSWORD)
        for path in (folder, folder / "password") if owner else ():
            shutil.chown(path, owner)

        def call(program: str, *arguments: str) -> None:
            command = [folder_of_programs / program, "-D", folder / "data", *arguments]
            ran = subprocess.run(command, user=owner, cwd=folder, capture_output=True, text=True)
            if ran.returncode:
                raise RuntimeError(f"{program} failed: {ran.stdout}{ran.stderr}")

        login = ("-U", USER, "--pwfile=password", "--auth=scram-sha-256")
        call("initdb", *login, "--encoding=UTF8", "--no-locale", "--no-sync")
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        options = f"-h 127.0.0.1 -p {port} -c unix_socket_directories= -c fsync=off -c timezone=UTC"
        server = Server(port, partial(call, "pg_ctl"), options)
        server.start()
        try:
            yield server
        finally:
            server.crash()
