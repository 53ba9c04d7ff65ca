"""Run a user's code in a process of its own, so that no hang or crash can spoil another run."""

import multiprocessing
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import NoReturn, TypeVar

Result = TypeVar("Result")

BEAT = 0.25
"""The seconds between two looks at a run."""


class Crashed(Exception):
    """The process ended without an answer."""


def isolated(
    run: Callable[[], Result], cut_short: Callable[[], Result | None], patience: float
) -> Result:
    """Return what `run` does in a fork, unless `cut_short` gives an answer there first.

    That is asked at every beat, from a thread. Compiled code may keep the thread from running at
    all, so a process that is silent for `patience` seconds is killed, with a `TimeoutError`.
    """
    receiver, sender = multiprocessing.Pipe(duplex=False)
    arguments = (run, cut_short, receiver, sender)
    child = multiprocessing.get_context("fork").Process(target=_serve, args=arguments)
    child.start()
    sender.close()
    try:
        while receiver.poll(patience + 4 * BEAT):
            if (result := receiver.recv()) is not None:
                return result
        raise TimeoutError
    except EOFError:
        child.join(BEAT)
        raise Crashed(child.exitcode) from None
    finally:
        child.kill()
        child.join()
        receiver.close()


def _serve(
    run: Callable[[], Result],
    cut_short: Callable[[], Result | None],
    receiver: Connection,
    sender: Connection,
) -> None:
    sending = threading.Lock()

    def send(result: Result | None) -> None:
        with sending:
            sender.send(result)

    def beat() -> NoReturn:
        with suppress(OSError):  # the parent has gone
            while True:
                time.sleep(BEAT)
                send(cut_short())
        os._exit(1)

    receiver.close()
    threading.Thread(target=beat, daemon=True).start()
    result = run()
    sys.stdout.flush()
    send(result)
