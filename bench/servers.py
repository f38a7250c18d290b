"""The benchmarks' own servers. They start on first use, and their data is kept between runs."""

import os
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from urllib.parse import SplitResult, urlsplit

from bench.harness import HOME, ROOT, Command, call, progress, remove

Engine = Literal["mariadb", "postgres"]
ENGINES: dict[Engine, str] = {"mariadb": "MariaDB", "postgres": "PostgreSQL"}

FOLDER = HOME / "servers"
PORT = os.environ.get("ROWFOLD_BENCH_PORT", "23000")
# Put in front of a command that must know these servers from the tests' own.
SETTINGS = ("env", "ROWFOLD_PROFILE=bench", f"ROWFOLD_PORT={PORT}")

_SCRIPT = ROOT / "scripts" / "servers"
_started: set[str] = set()


def start(server: str) -> dict[str, str]:
    """Starts mariadb, postgres or hadoop unless it runs, and returns the variables of `scripts/servers env`."""
    if not (FOLDER / "env" / server).exists():
        progress(f"starting {server}")
        _started.add(server)
    call([*SETTINGS, _SCRIPT, "up", FOLDER, server])
    return dict(word.split("=", 1) for word in shlex.split(call([_SCRIPT, "env", FOLDER])) if word != "export")


def stop_started() -> None:
    """Stops the servers that this process started. HBase holds only results, so its data goes too."""
    if _started:
        call([_SCRIPT, "down", FOLDER, *_started])
    if "hadoop" in _started:
        remove(FOLDER / "hadoop")
    _started.clear()


def hbase(namespace: str) -> str:
    """Returns rowfold's address for a namespace."""
    return start("hadoop")["ROWFOLD_HBASE"] + namespace


def java(class_or_file: str | Path, *arguments: str | Path, cluster: bool = True) -> Command:
    """Returns the command for a Java program with HBase's jars, configured for the cluster or for local files."""
    folder = FOLDER / ("hadoop" if cluster else "no-cluster")
    return [*SETTINGS, ROOT / "scripts" / "cluster", "java", folder, class_or_file, *arguments]


@dataclass(frozen=True)
class Database:
    engine: Engine
    name: str
    url: str  # rowfold's address, password included

    @property
    def address(self) -> SplitResult:
        return urlsplit(self.url)

    @property
    def jdbc(self) -> str:
        """The JDBC address, without the account."""
        scheme = "mysql" if self.engine == "mariadb" else "postgresql"
        return f"jdbc:{scheme}://{self.address.hostname}:{self.address.port}/{self.name}"

    @property
    def client(self) -> str:
        """The shell command of a client that reads statements and prints bare rows."""
        program = ("mariadb", "--skip-column-names") if self.engine == "mariadb" else ("psql", "-At")
        return shlex.join([str(FOLDER / "bin" / program[0]), program[1], self.name])

    def sql(self, script: str) -> str:
        """Runs statements and returns their rows."""
        return call(f"{self.client} <<< {shlex.quote(script)}").strip()

    def count(self, *tables: str) -> int:
        return sum(int(self.sql(f"SELECT COUNT(*) FROM {table}")) for table in tables)

    def warm(self, *tables: str) -> None:
        """Reads tables into the server's cache."""
        for table in tables:
            if self.engine == "mariadb":
                self.sql(f"SELECT COUNT(*) FROM {table} FORCE INDEX (PRIMARY)")
            else:
                self.sql(f"CREATE EXTENSION IF NOT EXISTS pg_prewarm; SELECT pg_prewarm('{table}')")

    def recreate(self) -> None:
        """Makes the database exist and be empty."""
        system = Database(self.engine, "mysql" if self.engine == "mariadb" else "postgres", self.url)
        system.sql(f"DROP DATABASE IF EXISTS {self.name}; CREATE DATABASE {self.name}")


def database(engine: Engine, name: str) -> Database:
    """Names a database on a running server, without creating it."""
    return Database(engine, name, start(engine)[f"ROWFOLD_{engine.upper()}"] + name)
