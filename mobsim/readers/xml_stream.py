"""XML of any size, one element at a time. Entities are never expanded or fetched."""

import mmap
import os
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import IO, Any, TypeVar
from xml.parsers import expat

from lxml import etree

from mobsim.readers.base import File, WatchedStream
from mobsim.support.errors import InputError

Element = Any
Item = TypeVar("Item")
Mend = Callable[[bytes, int], bytes | None]
"""Given a garbled record and its line, the text to read in its place, or None to skip it."""

_GARBLED = "the record is cut short or garbled"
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
        yield from elements_in(file, raw, names)


def points(file: File, name: str, parent: str) -> Iterator[Element]:
    """As `elements`, for the records `name` inside `parent`. One that is garbled is reported and skipped."""
    return past_damage(file, name, parent, lambda raw: (element for _, element in elements_in(file, raw, [name])))


def past_damage(
    file: File, name: str, parent: str, parse: Callable[[IO[bytes]], Iterator[Item]], mend: Mend | None = None
) -> Iterator[Item]:
    """What `parse` gives for a file. If that is no valid XML, it goes on in a copy without the garbled records.

    Args:
        file: Its garbled records are reported to it.
        name: The tag of a record.
        parent: A pattern for the tags that hold records.
        parse: Reads a stream with `elements_in`.
        mend: Is offered each garbled record before it is skipped.
    """
    done = 0
    try:
        with file.path.open("rb") as raw:
            for done, item in enumerate(parse(raw), 1):  # noqa: B007
                yield item
    except InputError:
        with tempfile.TemporaryFile() as copy:
            copy.writelines(_less_garbled(file, name, parent, mend))
            yield from islice(parse(copy), done, None)


def is_well_formed(fragment: bytes) -> bool:
    """Whether some elements are, taken alone and so without their namespaces."""
    try:
        expat.ParserCreate("latin-1").Parse(b"<_>%b</_>" % fragment, True)
    except expat.ExpatError:
        return False
    return True


def _less_garbled(file: File, name: str, parent: str, mend: Mend | None) -> Iterator[bytes]:
    """The file with only the line breaks of each record that is not well-formed. Such records are reported."""
    own, outer = (rf"(?:\w+:)?(?:{tag})\b" for tag in (name, parent))
    records = rf"(?s)<{own}(?:[^<>]*/>|.*?(?:</{own}\s*>|(?=<{own}|</{outer})|\Z))"
    with file.path.open("rb") as raw, mmap.mmap(raw.fileno(), 0, access=mmap.ACCESS_READ) as text:
        end, line = 0, 1
        for start, stop in map(re.Match.span, re.finditer(records.encode(), text)):
            between, record = (_BARE_AMPERSAND.sub(b"&amp;", part) for part in (text[end:start], text[start:stop]))
            if end and between.strip() and not is_well_formed(between) and not re.search(outer.encode(), between):
                file.skip(line + 1, _GARBLED)  # a record that has lost its opening tag
                between = b"\n" * between.count(b"\n")
            end = stop
            line += between.count(b"\n")
            if not is_well_formed(record):
                if (mended := mend(record, line) if mend else None) is None:
                    file.skip(line, _GARBLED)
                record = mended or b"\n" * record.count(b"\n")
            line += record.count(b"\n")
            yield between + record
        yield text[end:]


def elements_in(file: File, raw: IO[bytes], names: Sequence[str]) -> Iterator[tuple[str, Element]]:
    """As `elements`, from the open file or a mended copy of it."""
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
