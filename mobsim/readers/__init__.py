"""Recordings as people have them: files, folders and archives in any known format."""

from mobsim.readers.base import File, Reader, Row, in_chunks
from mobsim.readers.recording import open_recording, open_table

__all__ = ["File", "Reader", "Row", "in_chunks", "open_recording", "open_table"]
