"""Writing results. Files are for their owner alone, and appear complete or not at all."""

from mobsim.output.formats import GEOMETRY_FORMATS, check_results, other_fixes, write_tables
from mobsim.output.geometry import with_geometry, with_lines
from mobsim.output.ownership import check_replaceable
from mobsim.output.staging import check_destination, staged, write_text
from mobsim.output.tabular import check_file, write_file

__all__ = [
    "GEOMETRY_FORMATS",
    "check_destination",
    "check_file",
    "check_replaceable",
    "check_results",
    "other_fixes",
    "staged",
    "with_geometry",
    "with_lines",
    "write_file",
    "write_tables",
    "write_text",
]
