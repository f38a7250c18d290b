"""TPC-H data from tpchgen-cli, as files and as databases."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from bench import servers
from bench.harness import ROOT, cached, call, pypi

PRIMARY_KEYS = {
    "region": "r_regionkey",
    "nation": "n_nationkey",
    "supplier": "s_suppkey",
    "customer": "c_custkey",
    "part": "p_partkey",
    "partsupp": "ps_partkey, ps_suppkey",
    "orders": "o_orderkey",
    "lineitem": "l_orderkey, l_linenumber",
}
FOREIGN_KEYS = [
    ("nation", "n_regionkey", "region"),
    ("supplier", "s_nationkey", "nation"),
    ("customer", "c_nationkey", "nation"),
    ("partsupp", "ps_partkey", "part"),
    ("partsupp", "ps_suppkey", "supplier"),
    ("orders", "o_custkey", "customer"),
    ("lineitem", "l_orderkey", "orders"),
    ("lineitem", "l_partkey, l_suppkey", "partsupp"),
]
TABLES = tuple(PRIMARY_KEYS)


def file(table: str, scale: float, kind: Literal["csv", "parquet"] = "csv") -> Path:
    """Returns a table as Parquet, or as CSV with a header."""
    folder = cached(f"{_name(scale)}-{table}-{kind}", lambda out: call([*_generator(table, scale, kind), "-o", out]))
    return folder / f"{table}.{kind}"


def database(engine: servers.Engine, scale: float, tables: Sequence[str] = TABLES) -> servers.Database:
    """Returns a database with keys and statistics: tpch1 for scale 1, tpch01 for 0.1. Other tables stay empty."""
    whole = set(tables) == set(TABLES)
    db = servers.database(engine, _name(scale) if whole else "_".join([_name(scale), *tables]))
    cached(f"{engine}-{db.name}", lambda _: _load(db, scale, tables))
    return db


def _load(db: servers.Database, scale: float, tables: Sequence[str]) -> None:
    db.recreate()
    db.sql((ROOT / "bench" / "tpch.sql").read_text())
    for table in tables:
        key = f"ALTER TABLE {table} ADD PRIMARY KEY ({PRIMARY_KEYS[table]})"
        if db.engine == "mariadb":
            fields = """FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '"' IGNORE 1 LINES"""
            script = ["-e", f"{key}; LOAD DATA LOCAL INFILE '/dev/stdin' INTO TABLE {table} {fields}"]
        else:
            copy = f"COPY {table} FROM STDIN (FORMAT csv, HEADER, FREEZE)"
            script = ["--single-transaction", "-c", f"TRUNCATE {table}", "-c", copy, "-c", key]
        call(f"{shlex.join(_generator(table, scale, 'csv'))} --stdout | {db.client} {shlex.join(script)}")

    # With its checks on, MariaDB would copy the table for each key.
    unchecked = "SET foreign_key_checks = 0;" if db.engine == "mariadb" else ""
    for child, columns, parent in FOREIGN_KEYS:
        if child in tables and parent in tables:
            references = f"{parent} ({PRIMARY_KEYS[parent]})"
            db.sql(f"{unchecked} ALTER TABLE {child} ADD FOREIGN KEY ({columns}) REFERENCES {references}")
    db.sql(f"ANALYZE TABLE {', '.join(tables)}" if db.engine == "mariadb" else "VACUUM ANALYZE")


def _generator(table: str, scale: float, kind: str) -> list[str]:
    return [str(pypi("tpchgen-cli==4.0.0") / "tpchgen-cli"), kind, "--quiet", "-s", f"{scale:g}", "-T", table]


def _name(scale: float) -> str:
    digits = f"{scale:g}"
    return "tpch" + digits.replace(".", "" if scale < 1 else "_")
