"""Prints each file's rows as one JSON array, with values spelled as in rowfold's JSON Lines.

PyArrow reads Parquet and fastavro reads Avro. A file of csv-spectrum comes with its rows.
"""

import base64
import datetime
import decimal
import importlib
import json
import math
import sys
from pathlib import Path
from typing import Any


def spell(value: Any) -> Any:
    match value:
        case dict():
            return {str(key): spell(item) for key, item in value.items()}
        case list():
            return [spell(item) for item in value]
        case bytes():
            return base64.b64encode(value).decode()
        case decimal.Decimal():
            return f"{value:f}"
        case float() if not math.isfinite(value):
            return json.dumps(value)
        case datetime.datetime() | datetime.time():
            text = value.replace(tzinfo=None).isoformat(timespec="microseconds")
            return text.replace("T", " ").rstrip("0").rstrip(".")
        case datetime.date():
            return value.isoformat()
    return value


def rows(file: Path) -> Any:
    if file.suffix == ".csv":
        return json.loads((file.parent.parent / "json" / f"{file.stem}.json").read_text())
    if file.suffix == ".parquet":
        table = importlib.import_module("pyarrow.parquet").read_table(file, page_checksum_verification=True)
        return table.to_pylist(maps_as_pydicts="strict")
    with file.open("rb") as stream:
        reader = importlib.import_module("fastavro").reader(stream)
        names = {field["name"]: field.get("columnName", field["name"]) for field in reader.writer_schema["fields"]}
        return [{names[name]: value for name, value in record.items()} for record in reader]


for argument in sys.argv[1:]:
    print(json.dumps(spell(rows(Path(argument)))))
