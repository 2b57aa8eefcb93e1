"""JSON of any size, one array item at a time."""

import codecs
import json
import mmap
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import ijson
import numpy as np

from mobsim.readers.base import File, WatchedStream, lines
from mobsim.readers.damage import Fault

MAX_DEPTH = 100
_TOO_DEEP = f"nested more than {MAX_DEPTH} deep, so this is no location export."
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))
_NOT_A_NUMBER = re.compile(rb'(?<![\w"])-?(NaN|Infinity)(?![\w"])')
_LAST_WORD = re.compile(rb"(-|-?[NI][a-zN]*)\Z")
_TELLING_LINES = 3
_OBJECT_LINE = re.compile(rb'\x1e?\{\s*".*\}\s*')
_COMMA, _LIST_END = re.compile(rb"[\s,\x1e]*"), re.compile(rb"[\s,]*(?:\]|\Z)")
_RECORD_BYTES = [2**power for power in range(12, 25, 3)]  # each is tried in turn
_STEP = np.array([(byte in b"[{") - (byte in b"]}") for byte in range(256)], np.int8)


def starts_as(head: bytes, opening: bytes, *keys: str) -> bool:
    """Whether this is JSON that opens with that bracket and soon has one of these keys."""
    head = _less_broken_start(head)
    is_json = head.removeprefix(codecs.BOM_UTF8).lstrip(b" \t\r\n\x1e").startswith(opening)
    return is_json and bool(re.search(rf'"(?:{"|".join(keys)})"\s*:'.encode(), head))


def records(file: File, path: str, *keys: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """The objects in a list, numbered from 1. One that is no valid JSON is reported and skipped.

    Args:
        file: It may hold several documents.
        path: Such as `locations.item`, `item` for a file that is a list, or empty for one that is a record.
        keys: A record has one of these. That finds the next after a broken one, and tells it from what is nested.
    """
    number = objects = 0
    with file.path.open("rb") as raw:
        raw.seek(3 * file.head.startswith(codecs.BOM_UTF8))
        stream = WatchedStream(file, raw)
        try:
            parsed = ijson.items(_Shallow(file, stream), path, use_float=True, multiple_values=True)
            for number, item in enumerate(parsed, 1):
                objects += isinstance(item, dict)
                yield number, item if isinstance(item, dict) else {}
        except (ijson.JSONError, ValueError):
            if stream.has_ended:
                file.cut_short(number + 1, "record")
            else:
                yield from enumerate(islice(_whole_records(file, path, keys), objects, None), number + 1)


def _whole_records(file: File, path: str, keys: Sequence[str]) -> Iterator[dict[str, Any]]:
    """Follows the list from object to object. Where it breaks, each later brace is tried until one opens a record."""
    name = path.rpartition(".")[0]
    with file.path.open("rb") as raw, mmap.mmap(raw.fileno(), 0, access=mmap.ACCESS_READ) as text:
        if not (opening := re.search(rf'"{name}"\s*:\s*\['.encode() if name else rb"\[" if path else b"", text)):
            if text.find(name.encode()) >= 0:
                raise file.error(None, f"not valid JSON where {name!r} begins. Export or copy it again.")
            return
        end, count = opening.end(), 0  # `end` is that of the last record

        def report(resume: int) -> None:
            if not _LIST_END.match(text, end):
                lost = round((resume - end) * count / (end - opening.end())) if count else 1  # of the usual length
                fault = Fault(count + 1, f"record {count + 1}", "not valid JSON", "Export or copy it again.")
                file.damage.add(fault, max(1, lost))

        start = end
        while (start := text.find(b"{", start)) >= 0:
            value, length = _object_at(file, text, start)
            if value is None or name in value:  # the second is a further document, whose records are inside it
                start += 1
                continue
            is_next = _COMMA.fullmatch(text, end, start)
            if is_next or not value.keys().isdisjoint(keys):
                if not is_next:
                    report(start)
                yield value
                end, count = start + length, count + 1
            start += length
        report(len(text))


def _object_at(file: File, text: mmap.mmap, start: int) -> tuple[dict[str, Any] | None, int]:
    """The object that starts at this byte, and its length in bytes. None if it is broken."""
    for size in _RECORD_BYTES:
        window = text[start : start + size].decode(errors="surrogateescape")
        try:
            value, length = _DECODER.raw_decode(window)
            return value, len(window[:length].encode(errors="surrogateescape"))
        except RecursionError:
            raise file.error(None, _TOO_DEEP) from None
        except json.JSONDecodeError as error:
            may_go_on = error.pos > len(window) // 2 or error.msg.startswith("Unterminated")
            if not may_go_on or start + size >= len(text):
                break
        except ValueError:  # a number of thousands of digits
            break
    return None, 0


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
                raise self._file.error(None, _TOO_DEEP)
            self._depth, self._quotes = depths[-1], quotes[-1]
        return block
