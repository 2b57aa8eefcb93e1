"""XML of any size, one element at a time. Entities are never expanded or fetched."""

import mmap
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import IO, Any
from xml.parsers import expat

from lxml import etree

from mobsim.readers.base import File, WatchedStream
from mobsim.support.errors import InputError

Element = Any
_TAIL_BYTES = 64
_BARE_AMPERSAND = re.compile(rb"&(?!#?\w+;)")  # as some apps leave it in the name of a track


def has_root(head: bytes, name: str) -> bool:
    """Whether this is the start of XML whose outermost element has that name."""
    return _root(head) == name.encode()


def _root(head: bytes) -> bytes:
    if not head.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<"):
        return b""
    without_comments = re.sub(rb"(?s)<!--.*?(?:-->|$)", b"", head.replace(b"\0", b""))
    first = re.search(rb"<(?:\w+:)?([A-Za-z][\w.-]*)[\s>/]", without_comments)
    return first[1] if first else b""


def elements(file: File, *names: str) -> Iterator[tuple[str, Element]]:
    """Each element of these names, in any namespace, once it is complete. It is emptied afterwards."""
    with file.path.open("rb") as raw:
        yield from _elements(file, raw, names)


def points(file: File, name: str, parent: str) -> Iterator[Element]:
    """As `elements`, for the records `name` inside `parent`. One that is garbled is reported and skipped."""
    done = 0
    try:
        for done, (_, element) in enumerate(elements(file, name), 1):  # noqa: B007
            yield element
    except InputError:
        with tempfile.TemporaryFile() as copy:
            copy.writelines(_less_garbled(file, name, parent))
            yield from (element for _, element in islice(_elements(file, copy, [name]), done, None))


def _less_garbled(file: File, name: str, parent: str) -> Iterator[bytes]:
    """The file with only the line breaks of each point that is not well-formed. Such points are reported."""
    own, outer = (rf"(?:\w+:)?{tag}\b" for tag in (name, parent))
    point = rf"(?s)<{own}(?:[^<>]*/>|.*?(?:</{own}\s*>|(?=<{own}|</{outer})|\Z))"
    with file.path.open("rb") as raw, mmap.mmap(raw.fileno(), 0, access=mmap.ACCESS_READ) as text:
        end, line = 0, 1
        for start, stop in map(re.Match.span, re.finditer(point.encode(), text)):
            between, record = (_BARE_AMPERSAND.sub(b"&amp;", part) for part in (text[end:start], text[start:stop]))
            end = stop
            line += between.count(b"\n")
            try:
                expat.ParserCreate("latin-1").Parse(record, True)  # alone, so without its namespaces
            except expat.ExpatError:
                file.skip(line, "the point is cut short or garbled")
                record = b"\n" * record.count(b"\n")
            line += record.count(b"\n")
            yield between + record
        yield text[end:]


def _elements(file: File, raw: IO[bytes], names: Sequence[str]) -> Iterator[tuple[str, Element]]:
    raw.seek(len(file.head) - len(file.head.lstrip()))  # a blank line before the declaration
    stream = WatchedStream(file, raw)
    tags = [f"{{*}}{name}" for name in names]
    parsed = etree.iterparse(
        stream, tag=tags, resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True
    )
    previous = None
    try:
        for _, element in parsed:
            yield element.tag.rpartition("}")[2], element
            element.clear()
            # The parser may still need the latest element, so the one before it goes.
            if previous is not None and (parent := previous.getparent()) is not None:
                parent.remove(previous)
            previous = element
    except etree.XMLSyntaxError as error:
        # A stray quotation mark is noticed only at the end, as a cut is. But a file that is cut is not closed.
        raw.seek(max(0, raw.seek(0, os.SEEK_END) - _TAIL_BYTES))
        if not stream.has_ended or b"%b>" % _root(file.head) in raw.read():
            problem = f"not valid XML ({error.msg.partition(', line')[0].strip()}). Export or copy it again."
            raise file.error(f"line {error.lineno}", problem) from None
        file.cut_short(error.lineno)
