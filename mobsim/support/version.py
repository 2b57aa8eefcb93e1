"""The number of this release. A store records it with each week."""

__version__ = "0.2.0"
