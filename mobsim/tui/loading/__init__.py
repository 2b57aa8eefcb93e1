"""From a `Request` to a `Replay`, off the UI thread.

Only `loader`, `fix_loader` and `priority` may be imported before the first frame: the rest brings in the engine.
"""
