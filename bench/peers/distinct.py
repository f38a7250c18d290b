"""Writes a file's distinct lines with DuckDB: distinct.py integers|text INPUT OUTPUT

Integers come out in ascending order. Text comes out in any order, which is less than rowfold does.
"""

import os
import sys

import duckdb


def main(kind: str, source: str, output: str) -> None:
    column, order = ("UINTEGER", "ORDER BY k") if kind == "integers" else ("VARCHAR", "")
    scan = f"read_csv('{source}', columns = {{'k': '{column}'}}, header = false, auto_detect = false, quote = '')"
    db = duckdb.connect(config={"threads": len(os.sched_getaffinity(0)), "preserve_insertion_order": bool(order)})
    db.execute(f"COPY (SELECT DISTINCT k FROM {scan} {order}) TO '{output}' (FORMAT csv, HEADER false)")


if __name__ == "__main__":
    main(*sys.argv[1:])
