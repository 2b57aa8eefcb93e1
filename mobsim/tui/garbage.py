"""Collecting garbage between keys. Python's own schedule would stop one key in a few for 20 to 200 ms."""

import gc
import time

_FEW_OBJECTS, _MANY_OBJECTS = 1_000, 20_000  # a picture leaves a few thousand, and 20,000 take about 8 ms to search
_LONG_SEARCH_S = 0.02


class Collector:
    """It keeps searches short by setting objects aside for good. That is done seldom, as any cycle among them stays."""

    def __init__(self) -> None:
        self._survivors = 0

    def collect(self) -> None:
        count = gc.get_count()[0]  # `get_objects` would hold another thread's half-built tuple, which then cannot grow
        if count > _MANY_OBJECTS:  # libraries or frames, which are no garbage
            gc.freeze()
            self._survivors = 0
        elif self._survivors > _MANY_OBJECTS:
            started_s, self._survivors = time.thread_time(), 0
            gc.collect()
            if time.thread_time() - started_s > _LONG_SEARCH_S:
                gc.freeze()
        elif count > _FEW_OBJECTS:
            self._survivors += max(0, count - gc.collect(1))
