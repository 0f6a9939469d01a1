#!/usr/bin/python3
"""validate.py SCHEMA DOCUMENT...   prints what is wrong with each, and fails if anything is

The schema lets unknown fields through, for the sake of later versions. Here they are errors too,
so that a new field cannot be left out of it.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator

Schema = dict[str, Any]


def parts(root: Draft202012Validator, schema: Schema, value: object) -> Iterator[Schema]:
    """The schema, and all that it brings to bear on the same value."""
    yield schema
    others = list(schema.get("allOf", []))
    if "$ref" in schema:
        others.append(root.schema["$defs"][schema["$ref"].removeprefix("#/$defs/")])
    if "if" in schema:
        holds = root.evolve(schema=schema["if"]).is_valid(value)
        others.append(schema.get("then" if holds else "else", {}))
    for other in others:
        yield from parts(root, other, value)


def unknown_fields(
    root: Draft202012Validator, schemas: list[Schema], value: object, path: str
) -> Iterator[str]:
    schemas = [part for schema in schemas for part in parts(root, schema, value)]
    if isinstance(value, list):
        inner = [schema["items"] for schema in schemas if "items" in schema]
        for index, item in enumerate(value):
            yield from unknown_fields(root, inner, item, f"{path}[{index}]")
    elif isinstance(value, dict):
        for key, item in value.items():
            inner = [s["properties"][key] for s in schemas if key in s.get("properties", {})]
            if inner:
                yield from unknown_fields(root, inner, item, f"{path}.{key}")
            else:
                yield f"{path}.{key}: the schema lacks this field"


def main(schema_file: str, *files: str) -> bool:
    schema = json.loads(Path(schema_file).read_bytes())
    Draft202012Validator.check_schema(schema)
    root = Draft202012Validator(schema)
    failed = not files
    for file in files:
        document = json.loads(Path(file).read_bytes())
        problems = [
            f"{error.json_path}: {error.message:.200}" for error in root.iter_errors(document)
        ]
        for problem in problems or unknown_fields(root, [schema], document, "$"):
            print(f"{file}: {problem}")
            failed = True
    return failed


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
