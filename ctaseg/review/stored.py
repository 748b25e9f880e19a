"""What the files of a review share: a format version, and a message for what is damaged."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ctaseg.atomic import write_json
from ctaseg.errors import InputError, damage, ensure_not_newer

FORMAT_VERSION = 1


def versioned(content: dict[str, Any]) -> dict[str, Any]:
    return {"format_version": FORMAT_VERSION, **content}


def store(path: Path, content: dict[str, Any]) -> None:
    try:
        write_json(path, versioned(content))
    except OSError as error:
        raise InputError(f"{path} could not be saved ({error.strerror}). Check the folder.") from error


@contextmanager
def parsed(text: str | bytes, origin: object) -> Iterator[dict[str, Any]]:
    """Stored content. What the block finds missing or malformed in it becomes a message about `origin`."""
    try:
        content = json.loads(text)
        ensure_not_newer(content["format_version"], FORMAT_VERSION, origin)
        yield content
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{origin} is damaged ({damage(error)}). Restore it or move it away.") from error
