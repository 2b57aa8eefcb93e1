"""How a command ends: its exit code, and what is said of a failure."""

import errno
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from mobsim.support.errors import ENDING_SIGNALS, InputError
from mobsim.support.phrases import without_controls

BAD_INPUT, OWN_FAULT, INTERRUPTED = 2, 70, 130
_MACHINE_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EFBIG)


@contextmanager
def exit_codes() -> Iterator[None]:
    """Turn whatever ends the block into an exit code. 1 is left to mean that an expectation was not met."""
    for number in ENDING_SIGNALS:
        # Leaving by an exception removes temporary copies of location data; being killed would not.
        if signal.getsignal(number) != signal.SIG_IGN:  # as `nohup` leaves it
            signal.signal(number, lambda caught, _: sys.exit(128 + caught))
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


def _stop(code: int, message: str) -> None:
    print(without_controls(f"mobsim: {message}"), file=sys.stderr)
    sys.exit(code)
