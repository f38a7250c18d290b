"""Prints the rows of a folder of parts, read without rowfold, as JSON arrays in which every value is text."""

import csv
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def read(part: Path) -> Iterator[Any]:
    if part.suffix == ".parquet":
        import pyarrow.parquet

        yield from pyarrow.parquet.read_table(part).to_pylist()
    elif part.suffix == ".avro":
        import fastavro

        with part.open("rb") as data:
            yield from fastavro.reader(data)
    elif part.suffix == ".jsonl":
        yield from map(json.loads, part.read_bytes().splitlines())
    else:
        import pyarrow.csv

        with part.open(newline="") as lines:
            types = dict.fromkeys(next(csv.reader(lines)), "string")
        parse = pyarrow.csv.ParseOptions(newlines_in_values=True)
        convert = pyarrow.csv.ConvertOptions(
            column_types=types, null_values=[""], strings_can_be_null=True, quoted_strings_can_be_null=False
        )
        yield from pyarrow.csv.read_csv(part, parse_options=parse, convert_options=convert).to_pylist()


def plain(value: Any) -> Any:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [plain(item) for item in value]
    return None if value is None else str(value)


for path in sorted(Path(sys.argv[1]).iterdir()):
    for record in read(path):
        print(json.dumps(plain(record), separators=(",", ":")))
