"""From a `Request` to a `Replay`, off the UI thread.

Only `worker` may be imported before the first frame: the rest brings in polars, numba and the engine.
"""
