"""How a command ends: its exit code, and what is said of a failure."""

import errno
import os
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from mobsim.support.errors import ENDING_SIGNALS, InputError
from mobsim.support.phrases import without_controls

BAD_INPUT, OWN_FAULT, INTERRUPTED = 2, 70, 130
_MACHINE_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EFBIG)


@contextmanager
def exit_codes() -> Iterator[None]:
    """Turn whatever ends the block into an exit code. 1 is left to mean that an expectation was not met."""
    for number in ENDING_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as `nohup` leaves it
            signal.signal(number, _leave)
    try:
        yield
    except SystemExit:
        raise
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except BaseException as error:  # a panic in polars is no `Exception`
        if isinstance(error, InputError):
            _stop(BAD_INPUT, str(error))
        if isinstance(error, OSError) and error.errno in _MACHINE_ERRORS:
            _stop(BAD_INPUT, f"cannot write {error.filename or 'a file'}: {error.strerror}. Make room, or set TMPDIR.")
        _stop(OWN_FAULT, f"this is a fault of mobsim's own. Please report it.\n{traceback.format_exc().rstrip()}")


def _leave(caught: int, _: FrameType | None) -> None:
    """Leaving by an exception removes temporary copies of location data; being killed would not."""
    for number in ENDING_SIGNALS:  # a closing terminal hangs up twice, which would cut the removal short
        signal.signal(number, signal.SIG_IGN)
    for descriptor in (1, 2):
        try:
            os.write(descriptor, b"")
        except OSError:  # the terminal is gone, and clearing a progress bar there would fail
            discard(descriptor)
    sys.exit(128 + caught)


def discard(descriptor: int) -> None:
    """Send all further output on a file descriptor nowhere."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)


def warn(message: str) -> None:
    print(without_controls(f"mobsim: {message}"), file=sys.stderr)


def _stop(code: int, message: str) -> None:
    try:
        warn(message)
    except OSError:  # the log is on the full disk too
        discard(2)
    sys.exit(code)
