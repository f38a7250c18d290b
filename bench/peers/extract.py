"""Copies lineitem out of a database on two threads, with DuckDB or with ConnectorX and PyArrow.

extract.py duckdb|connectorx URL csv|parquet|nested OUTPUT
extract.py install
extract.py count SQL
"""

import sys
from urllib.parse import urlsplit

NESTED = """SELECT o.*, coalesce(l.lineitem, []) AS lineitem FROM db.orders o
LEFT JOIN (SELECT l_orderkey, list(l) AS lineitem FROM db.lineitem l GROUP BY 1) l ON l_orderkey = o_orderkey"""


def with_duckdb(url: str, kind: str, output: str) -> None:
    import duckdb

    a = urlsplit(url)
    name = "database" if a.scheme == "mysql" else "dbname"
    login = f"host={a.hostname} port={a.port} user={a.username} password={a.password} {name}={a.path[1:]}"
    query = NESTED if kind == "nested" else "FROM db.lineitem"
    options = "FORMAT csv, HEADER false" if kind == "csv" else "FORMAT parquet"
    duckdb.sql(f"SET threads = 2; SET preserve_insertion_order = false; LOAD {a.scheme}")
    duckdb.sql(f"ATTACH '{login}' AS db (TYPE {a.scheme}, READ_ONLY); COPY ({query}) TO '{output}' ({options})")


def with_connectorx(url: str, kind: str, output: str) -> None:
    import connectorx
    import pyarrow.csv
    import pyarrow.parquet

    url = url.replace("postgres:", "postgresql:", 1)
    query = "SELECT * FROM lineitem"
    table = connectorx.read_sql(url, query, return_type="arrow", partition_on="l_orderkey", partition_num=2)
    if kind == "csv":
        pyarrow.csv.write_csv(table, output, pyarrow.csv.WriteOptions(include_header=False))
    else:
        pyarrow.parquet.write_table(table, output)


def install() -> None:
    import duckdb_extensions

    for scanner in ("mysql_scanner", "postgres_scanner"):
        duckdb_extensions.import_extension(scanner)


def count(sql: str) -> None:
    import duckdb

    print(*duckdb.sql(sql).fetchall()[0])


if __name__ == "__main__":
    if sys.argv[1] == "install":
        install()
    elif sys.argv[1] == "count":
        count(sys.argv[2])
    else:
        (with_duckdb if sys.argv[1] == "duckdb" else with_connectorx)(*sys.argv[2:])
