"""From a `Request` to a `Replay`, off the UI thread.

Only `loader` may be imported before the first frame: the rest brings in polars, numba and the engine.
"""
