"""What Slicer and the worker say to each other: one JSON object a line.

To the worker: `request` (id, name, arguments, background) and `cancel` (id). Closing its input ends it.
From the worker: `hello` (version, pid) first; then for each request any number of `progress` (stage,
fraction), and one `result` (value) or `error` (cause, message).
"""

import json
from enum import StrEnum
from typing import Any

Message = dict[str, Any]


class Cause(StrEnum):
    """Why a request ended without a result."""

    REFUSED = "refused"
    CANCELLED = "cancelled"
    PACKAGES = "packages"  # missing, broken or too old: installing them helps
    FAILED = "failed"


def encode(kind: str, **content: Any) -> bytes:
    return json.dumps({"type": kind, **content}, default=str).encode() + b"\n"


def decode(line: bytes) -> Message | None:
    """None for what is no message, such as the banner of a launcher."""
    try:
        message = json.loads(line)
    except ValueError:
        return None
    return message if isinstance(message, dict) and "type" in message else None
