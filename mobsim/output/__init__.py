"""Writing results. Files are for their owner alone, and appear complete or not at all."""

from mobsim.output.staging import check_destination, staged
from mobsim.output.tabular import write_file, write_tables

__all__ = ["check_destination", "staged", "write_file", "write_tables"]
