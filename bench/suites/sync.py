"""Finds and syncs a few changed orders, beside a plain drain of the rows; then --max-rate and a memory cap."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager

from bench import servers, tpch
from bench.harness import ROWFOLD, Bench, Measurement, agree, cached, call
from bench.jobs import ORDERS, drain, hbase_client, migration
from bench.report import at_most, report, table
from bench.servers import ENGINES, Database

NAMESPACE = "sync"
CAP_MB = 256


def run(b: Bench) -> None:
    for engine in ENGINES:
        dry_run(b, tpch.database(engine, b.scale))
    db = tpch.database("mariadb", b.scale)
    into_hbase(b, db)
    max_rate(b, db)
    memory_cap(b)


@contextmanager
def changed_orders(db: Database) -> Iterator[int]:
    """Raises the price of one order in a thousand, by a hash of its key, and puts it back."""
    chosen = "md5(concat(o_orderkey, '')) < '00419'"
    keys = db.sql(f"SELECT o_orderkey FROM orders WHERE {chosen}").split()

    def add(amount: int) -> None:
        db.sql(f"UPDATE orders SET o_totalprice = o_totalprice + ({amount}) WHERE o_orderkey IN ({','.join(keys)})")
        if db.engine == "postgres":
            db.sql("VACUUM orders")

    add(1)
    try:
        yield len(keys)
    finally:
        add(-1)


def dry_run(b: Bench, db: Database) -> None:
    store = b.scratch / f"{db.engine}.rowfold"
    db.warm(*ORDERS)
    call(migration(db, store, "--no-verify", tables=ORDERS))
    line = shlex.join([str(ROWFOLD), "sync", db.url, str(store), "--dry-run", "-m", "2", "--json"])
    with changed_orders(db) as changed:
        peer = drain(b, db, *ORDERS)
        ours = b.measure("rowfold sync --dry-run", f"{line} || [ $? = 1 ]")
    agree("changed orders", {"database": changed, "rowfold": ours.json()["changed"]})
    agree("rows", {"the drain": int(peer.stdout), "rowfold": ours.json()["rows"]})
    report(
        f"{changed:,} changed orders in {ENGINES[db.engine]}",
        [ours, peer],
        [at_most("time against the drain", ours.wall / peer.wall, 1.3)],
    )


def into_hbase(b: Bench, db: Database) -> None:
    target, drop = servers.hbase(NAMESPACE), hbase_client("drop", f"{NAMESPACE}:.*")
    call(drop)
    try:
        load = b.measure("rowfold migrate --no-verify", migration(db, target, "--no-verify", tables=ORDERS), runs=1)
        with changed_orders(db) as changed:
            ours = b.measure("rowfold sync", [ROWFOLD, "sync", db.url, target, "-m", 2, "--json"], runs=1)
    finally:
        call(drop)
    summary = ours.json()
    agree("changed orders", {"database": changed, "rowfold": summary["changed"]})
    written, cells = summary["puts"] + summary["deletes"], load.json()["cells"]
    report(
        f"{changed:,} changed orders from MariaDB into HBase",
        [load, ours],
        [at_most(f"{written:,} of {cells:,} cells written, digests included", 100 * written / cells, 1, "%")],
    )
    table("", ("phase of the sync", "s"), [(phase, float(s)) for phase, s in summary["seconds"].items()])


def max_rate(b: Bench, db: Database) -> None:
    """Reads customer at rates that take five seconds."""
    store, seconds = b.scratch / "rate.rowfold", 5

    def migrate(*flags: str) -> Measurement:
        command = migration(db, store, "--no-verify", *flags, tables=["customer"])
        return b.measure(" ".join(["rowfold", *flags]), command, output=store, runs=1)

    runs, targets = [migrate()], []
    for field, unit in (("rows", "rows"), ("bytes", "B")):
        limit = runs[0].json()[field] // seconds
        runs.append(migrate("--max-rate", f"{limit}{unit}"))
        rate = runs[-1].json()[field] / runs[-1].wall
        targets.append(at_most(f"error of the rate in {field}", 100 * abs(rate / limit - 1), 10, "%"))
    report("--max-rate", runs, targets)


def memory_cap(b: Bench) -> None:
    pages, children = int(2000 * b.scale), int(10_000_000 * b.scale)
    db = servers.database("postgres", f"extremes_{children}")

    def load(_: object) -> None:
        db.recreate()
        db.sql(f"""
            CREATE TABLE page (id int PRIMARY KEY, html text COMPRESSION lz4);
            INSERT INTO page SELECT g, repeat(md5(g::text), 32768) FROM generate_series(1, {pages}) g;
            CREATE TABLE thread (id int PRIMARY KEY);
            INSERT INTO thread VALUES (1), (2);
            CREATE TABLE post AS SELECT 1 AS thread_id, g AS n, 'post' AS body
                FROM generate_series(1, {children}) g;
            ALTER TABLE post ADD PRIMARY KEY (thread_id, n), ADD FOREIGN KEY (thread_id) REFERENCES thread;
            VACUUM ANALYZE""")

    cached(f"postgres-{db.name}", load)
    store, plan = b.scratch / "capped.rowfold", b.scratch / "plan.yaml"
    plan.write_text("tables: [{name: thread, children: [{table: post}]}]\n")
    runs = []
    for name, tables, rows, flags in (
        (f"{pages:,} values of 1 MB", ["page"], pages, []),
        (f"a parent with {children:,} children", ["thread", "post"], children + 2, ["--plan", str(plan)]),
    ):
        for path in ([], ["--sort"]):
            command = migration(db, store, "--memory", f"{CAP_MB}MiB", *flags, *path, tables=tables)
            runs.append(b.measure(" ".join([name, *path]), command, output=store, runs=1))
            agree("rows", {"database": rows, "rowfold": runs[-1].json()["rows"]})
    report(f"--memory {CAP_MB}MiB", runs, [at_most("peak memory", max(m.memory for m in runs), CAP_MB, " MB")])
