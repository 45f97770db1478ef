"""Runs a function in a fork: imports are shared, while memory and crashes are its own."""

import multiprocessing
import signal
import sys
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from catgrid.core.errors import CatgridError

T = TypeVar("T")


class Crashed(CatgridError):
    """The function raised an unexpected error, or its process died."""


def _serve(function: Callable[[], Any], pipe: Connection) -> None:
    try:
        pipe.send(function())
    except CatgridError as error:
        pipe.send(error)
    except Exception as error:
        traceback.print_exc()
        pipe.send(Crashed(f"{type(error).__name__}: {error}"))


def isolated(function: Callable[[], T]) -> T:
    context = multiprocessing.get_context("fork")
    receiving, sending = context.Pipe(duplex=False)
    child = context.Process(target=_serve, args=(function, sending))
    sys.stdout.flush()
    child.start()
    sending.close()
    try:
        result = receiving.recv()
    except EOFError:
        child.join()
        code = child.exitcode or 0
        how = f"killed by {signal.Signals(-code).name}" if code < 0 else f"ended with status {code}"
        hint = ", most likely for lack of memory" if code == -signal.SIGKILL else ""
        raise Crashed(f"its process was {how}{hint}") from None
    finally:
        receiving.close()
        child.join()
    if isinstance(result, CatgridError):
        raise result
    return result
