"""Finds the files under folders and inside archives, and the reader for each."""

import bz2
import errno
import gzip
import io
import lzma
import os
import re
import stat
import tarfile
import tempfile
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path, PurePath
from typing import IO, Any

from mobsim.readers.base import HEAD_BYTES, File, Reader
from mobsim.settings.reading import Reading
from mobsim.support import plugins
from mobsim.support.errors import InputError

MAX_ARCHIVE_DEPTH = 5
MAX_ARCHIVE_MEMBERS = 1_000_000
_LAST_LINE_BYTES = 4096
_ANY_RATIO_BYTES = 64_000_000
_COMPRESSED: dict[bytes, Callable[[Path], Any]] = {b"\x1f\x8b": gzip.open, b"\xfd7zXZ": lzma.open}
_COMPRESSED |= {b"BZh%d" % level: bz2.open for level in range(1, 10)}
_ZIP = b"PK\x03\x04", b"PK\x05\x06"
_OFFICE = re.compile(rb"\[Content_Types\]\.xml|xl/worksheets/|mimetypeapplication/vnd")  # zips that are documents
_DAMAGE = (
    OSError,
    EOFError,
    RuntimeError,
    ValueError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    tarfile.TarError,
)
UNKNOWN = "not in a known format"


@cache
def readers() -> list[Reader]:
    return sorted((plugins.load("reader", name)() for name in plugins.installed("reader")), key=lambda r: r.rank)


class Walk:
    """Yields each recording with its reader. An unpacked file lasts only until the next is asked for."""

    def __init__(self, settings: Reading, scratch: Callable[[], Path]) -> None:
        self.skipped: dict[str, list[PurePath]] = defaultdict(list)
        self.cut_short: list[PurePath] = []  # compressed files that end early
        self._settings = settings
        self._scratch = scratch
        self._seen: set[str] = set()
        self._packed_bytes = self._expanded_bytes = self._members = 0
        self._finished_bytes = 0

    def bytes_read(self, file: File) -> float:
        """Of all the files on disk so far, while `file` is being read. An archive counts once it is finished."""
        return self._finished_bytes + file.share_read * self._packed_bytes * (file.path == file.name)

    def has_seen(self, path: Path) -> bool:
        """Whether this file or folder was read already, under any name."""
        return os.path.realpath(path) in self._seen

    def files(self, path: Path) -> Iterator[tuple[File, Reader]]:
        """The recordings in a file, folder or archive."""
        try:
            status, real = path.stat(), os.path.realpath(path)
            if real in self._seen:  # named twice, or a link that loops
                return
            self._seen.add(real)
            if stat.S_ISDIR(status.st_mode):
                for entry in sorted(path.iterdir(), key=str):
                    if not is_hidden(entry.name):
                        yield from self.files(entry)
            elif stat.S_ISREG(status.st_mode):
                with path.open("rb") as stream:
                    head = stream.read(HEAD_BYTES)
                self._packed_bytes, self._expanded_bytes, self._members = status.st_size, 0, 0
                yield from self._file(File(path, path, head), 0)
                self._finished_bytes += status.st_size
            else:
                self.skipped["not a plain file"].append(path)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}. Check the path.") from None

    def _file(self, file: File, depth: int) -> Iterator[tuple[File, Reader]]:
        if _is_archive(file.head):
            if depth == MAX_ARCHIVE_DEPTH:
                raise file.error(None, f"archives are nested more than {depth} deep. Unpack it first.")
            try:
                for name, stream in _members(file, self.cut_short):
                    yield from self._member(name, stream, depth + 1)
            except _DAMAGE as error:
                if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
                    raise file.error(None, "there is no room to unpack it. Set TMPDIR to more room.") from None
                raise file.error(None, f"cannot unpack it: {error}. If it is cut short, get it again.") from None
        elif reader := self._reader(file.name, file.head):
            yield file, reader

    def _member(self, name: PurePath, stream: IO[bytes], depth: int) -> Iterator[tuple[File, Reader]]:
        self._members += 1
        if self._members > MAX_ARCHIVE_MEMBERS:
            raise InputError(f"{name}: the archive holds over {MAX_ARCHIVE_MEMBERS:,} files. Unpack it first.")
        head = stream.read(HEAD_BYTES)
        if _is_archive(head) or self._reader(name, head):
            with self._unpacked(name, head, stream) as path:
                yield from self._file(File(path, name, head), depth)

    def _reader(self, name: PurePath, head: bytes) -> Reader | None:
        reader = next((reader for reader in readers() if reader.recognises(name, head)), None)
        if reader is None:
            self.skipped[UNKNOWN if head.strip() else "empty"].append(name)
        return reader

    @contextmanager
    def _unpacked(self, name: PurePath, block: bytes, stream: IO[bytes]) -> Iterator[Path]:
        """A copy under a name of our own, so that no name in an archive decides where we write."""
        handle, path = tempfile.mkstemp(dir=self._scratch())
        try:
            with os.fdopen(handle, "w+b") as copy:
                while block:
                    self._count(name, len(block))
                    copy.write(block)
                    block = stream.read(1 << 20)
                if name in self.cut_short:  # a last line may have lost digits, and still look whole
                    start = copy.seek(max(0, copy.tell() - _LAST_LINE_BYTES))
                    tail = copy.read()
                    copy.truncate(start + (tail.rfind(b"\n") + 1 or len(tail)))
            yield Path(path)
        finally:
            Path(path).unlink(missing_ok=True)

    def _count(self, name: PurePath, size: int) -> None:
        self._expanded_bytes += size
        gigabytes, ratio = self._settings.max_expanded_gb, self._settings.max_expansion_ratio
        if self._expanded_bytes > gigabytes * 1e9:
            limit, key = f"{gigabytes:g} GB", "max_expanded_gb"
        elif self._expanded_bytes > max(_ANY_RATIO_BYTES, ratio * self._packed_bytes):
            limit, key = f"{ratio:g} times its size", "max_expansion_ratio"
        else:
            return
        raise InputError(f"{name}: the archive expands to over {limit}. If you trust it, raise reading.{key}.")


class _UpToTheCut(io.RawIOBase):
    """A decompressed stream that ends quietly where its file is cut short."""

    def __init__(self, stream: io.BufferedIOBase, on_cut: Callable[[], None]) -> None:
        self._stream, self._on_cut = stream, on_cut

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return self._stream.readinto1(buffer)
        except EOFError:
            self._on_cut()
            return 0


def size_of(path: Path) -> int:
    """The bytes of a file, or of all that are under a folder."""
    return sum(each.stat().st_size for each in (path, *path.rglob("*")) if each.is_file())


def is_hidden(name: str) -> bool:
    """Whether a file or folder is one that archivers and editors leave beside the others."""
    return name.startswith((".", "~$")) or name == "__MACOSX"


def _is_archive(head: bytes) -> bool:
    if head.startswith(_ZIP) and _OFFICE.search(head):
        return False
    return head.startswith((*_ZIP, *_COMPRESSED)) or head[257:263] in (b"ustar\0", b"ustar ")


def _members(file: File, cut: list[PurePath]) -> Iterator[tuple[PurePath, IO[bytes]]]:
    if file.head.startswith(_ZIP):
        with zipfile.ZipFile(file.path) as archive:
            for entry in sorted(archive.infolist(), key=lambda entry: entry.filename):
                if not entry.is_dir() and (name := _inside(file.name, entry.filename)):
                    with archive.open(entry) as stream:
                        yield name, stream
    elif decompress := next((opener for magic, opener in _COMPRESSED.items() if file.head.startswith(magic)), None):
        with decompress(file.path) as stream:
            yield file.name, io.BufferedReader(_UpToTheCut(stream, on_cut=lambda: cut.append(file.name)))
    else:
        with tarfile.open(file.path, "r:") as tar:
            for member in tar:
                is_cut = member.size > (left := file.path.stat().st_size - member.offset_data)
                member.size = min(member.size, left)
                if member.isfile() and (name := _inside(file.name, member.name)) and (body := tar.extractfile(member)):
                    cut += [name] * is_cut
                    yield name, body
                if is_cut:
                    cut += [file.name] * (file.name not in cut)
                    return


def _inside(archive: PurePath, member: str) -> PurePath | None:
    parts = [part for part in re.split(r"[/\\]", member) if part not in ("", ".", "..")]
    if any(map(is_hidden, parts)):
        return None
    # A KMZ is one KML file, and belongs to the folder that it is in.
    return archive if archive.suffix.lower() == ".kmz" else archive.joinpath(*parts)
