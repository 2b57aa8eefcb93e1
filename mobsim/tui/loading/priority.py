"""Keys come before loading.

Python shares its interpreter evenly between threads, so a key would take twice as long while one of them computes.
While the user is busy, a loading thread therefore looks at each of its function calls whether it should stand still.
"""

import math
import sys
import time
from types import FrameType

_LONGEST_WAIT_S = 0.1  # a key may change nothing, and a thread that stands still may hold a lock that the screen needs
_POLL_S = 0.003
_BUSY_S = 2.0  # after a key, more are expected for this long. Looking slows a thread by a third

_needed_at = -math.inf
_is_needed = False


def screen_is_needed() -> None:
    """A key was pressed, or the screen has something new to draw."""
    global _needed_at, _is_needed
    _needed_at, _is_needed = time.monotonic(), True


def screen_is_done() -> None:
    global _is_needed
    _is_needed = False


def give_way() -> None:
    """For a loading thread, before each piece of its work."""
    if sys.gettrace() in (None, _stand_still):  # a debugger keeps its own hook
        sys.settrace(_stand_still if time.monotonic() < _needed_at + _BUSY_S else None)
    _stand_still(None, "call", None)


def _stand_still(frame: FrameType | None, event: str, argument: None) -> None:
    if _is_needed:
        deadline = _needed_at + _LONGEST_WAIT_S
        while _is_needed and time.monotonic() < deadline:
            time.sleep(_POLL_S)
        screen_is_done()
