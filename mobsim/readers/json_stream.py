"""JSON of any size, one array item at a time."""

import codecs
import json
import re
from collections.abc import Iterator
from typing import Any

import ijson
import numpy as np

from mobsim.readers.base import File, WatchedStream, lines

MAX_DEPTH = 100
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))
_NOT_A_NUMBER = re.compile(rb'(?<![\w"])-?(NaN|Infinity)(?![\w"])')
_LAST_WORD = re.compile(rb"(-|-?[NI][a-zN]*)\Z")
_TELLING_LINES = 3
_OBJECT_LINE = re.compile(rb'\x1e?\{\s*".*\}\s*')
_STEP = np.array([(byte in b"[{") - (byte in b"]}") for byte in range(256)], np.int8)


def starts_as(head: bytes, opening: bytes, *keys: str) -> bool:
    """Whether this is JSON that opens with that bracket and soon has one of these keys."""
    head = _less_broken_start(head)
    is_json = head.removeprefix(codecs.BOM_UTF8).lstrip(b" \t\r\n\x1e").startswith(opening)
    return is_json and bool(re.search(rf'"(?:{"|".join(keys)})"\s*:'.encode(), head))


def items(file: File, path: str) -> Iterator[tuple[int, Any]]:
    """The values at a path such as `locations.item`, numbered from 1. The file may hold several documents."""
    number = 0
    with file.path.open("rb") as raw:
        raw.seek(3 * file.head.startswith(codecs.BOM_UTF8))
        stream = WatchedStream(file, raw)
        try:
            parsed = ijson.items(_Shallow(file, stream), path, use_float=True, multiple_values=True)
            for number, item in enumerate(parsed, 1):
                yield number, item
        except (ijson.JSONError, ValueError) as error:
            if not stream.has_ended:
                detail = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
                problem = f"not valid JSON ({detail.splitlines()[0].rstrip('.')}). Export or copy it again."
                raise file.error(f"after record {number}", problem) from None
            file.cut_short(number + 1, "record")


def item_lines(file: File) -> Iterator[tuple[int, dict[str, Any]]]:
    """The object on each line, by line number. What stands before it, and a line of other text, is passed over."""
    for number, line in lines(file):
        _, brace, rest = line.partition("{")
        try:
            if brace or line.rstrip().endswith("}") or not line.endswith("\n"):
                yield number, json.loads(brace + rest)
        except (ValueError, RecursionError):
            file.skip(number, "cut short or not valid JSON")


def is_one_per_line(head: bytes) -> bool:
    """Whether the file is a sequence of objects, one on each line."""
    return bool(re.match(rb"(\xef\xbb\xbf)?[\s\x1e]*\{[^\r\n]*\}[ \t]*[\r\n][\s\x1e]*\{", _less_broken_start(head)))


def _less_broken_start(head: bytes) -> bytes:
    """A sequence of objects without its first line, if that is a damaged one."""
    first, *lines = head.split(b"\n", _TELLING_LINES + 1)[: _TELLING_LINES + 1]
    is_sequence = len(lines) == _TELLING_LINES and all(map(_OBJECT_LINE.fullmatch, lines))
    return head[len(first) + 1 :] if is_sequence else head


def at(value: Any, *keys: str) -> Any:
    """The value at these nested keys, or None if there is none."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def list_at(value: Any, *keys: str) -> list[Any]:
    """The list at these nested keys, or an empty one."""
    found = at(value, *keys)
    return found if isinstance(found, list) else []


class _Shallow:
    """A stream that refuses deep nesting, on which the parser's memory grows with the square, and has null for NaN."""

    def __init__(self, file: File, stream: WatchedStream) -> None:
        self._file, self._stream = file, stream
        self._depth = self._quotes = 0
        self._escape = self._held = b""

    def read(self, size: int) -> bytes:
        block, self._held = self._held + self._stream.read(size).replace(b"\x1e", b" "), b""
        if len(block) >= size and (word := _LAST_WORD.search(block, max(1, len(block) - 10))):  # it may go on
            block, self._held = block[: word.start()], word[0]
        if b"NaN" in block or b"Infinity" in block:  # Python writes them, though they are no JSON
            block = _NOT_A_NUMBER.sub(b"null", block)
        text = self._escape + block
        if b"\\" in text:
            text = text.replace(b"\\\\", b"").replace(b'\\"', b"")
        self._escape = b"\\" * text.endswith(b"\\")
        marks = np.frombuffer(text.translate(None, _NOT_STRUCTURE), np.uint8)
        if len(marks):
            quotes = np.cumsum(marks == ord('"')) + self._quotes
            depths = np.cumsum(_STEP[marks] * (quotes & 1 == 0)) + self._depth
            if depths.max() > MAX_DEPTH:
                raise self._file.error(None, f"nested more than {MAX_DEPTH} deep, so this is no location export.")
            self._depth, self._quotes = depths[-1], quotes[-1]
        return block
