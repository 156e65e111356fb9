"""Writes golden values with one entry a line, so that a change shows in a diff."""

import json


def compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def lines(entries):
    return "{\n" + ",\n".join(f"{compact(key)}:{compact(value)}" for key, value in entries.items()) + "\n}"
