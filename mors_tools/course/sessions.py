"""A kernel that is stopped when its code takes too much processor time, waiting or memory."""

import json
import os
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty
from typing import Any

import psutil

from mors_core.errors import MorsError
from mors_tools.book.kernels import Kernel

TICK = 0.1
PATIENCE = 3
"""Code may wait, using no processor, for this many times its seconds."""
START_SECONDS = 120
# Idle threads spin, which would make processor time depend on the machine's load.
THREADS = ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "NUMBA_NUM", "VECLIB_MAXIMUM")
ONE_THREAD = {f"{setting}_THREADS": "1" for setting in THREADS}


@dataclass(frozen=True)
class Limits:
    seconds: float
    gigabytes: float
    cancelled: threading.Event = field(default_factory=threading.Event)


class Stopped(Exception):
    """The kernel is lost. The text says what the code did."""

    def __init__(self, what: str, status: str = "error") -> None:
        super().__init__(what)
        self.status = status


class Session:
    def __init__(self, folder: Path, limits: Limits) -> None:
        self.limits, self.seconds_used = limits, 0.0
        # Neither the lecturer's start-up files nor the order of a set may change a mark.
        own = {"IPYTHONDIR": str(folder.with_name("ipython")), "PYTHONHASHSEED": "0"}
        self.kernel = Kernel(folder.with_name("s"), folder, os.environ | ONE_THREAD | own)
        self.client = self.kernel.client()
        # Outputs are not listened to, so that endless printing fills nothing.
        self.client.start_channels(iopub=False, stdin=False, hb=False, control=False)
        provisioner: Any = self.kernel.provisioner
        self.process = psutil.Process(provisioner.pid)

    def __enter__(self) -> "Session":
        try:
            self.call("report", seconds=START_SECONDS)
        except BaseException as error:
            self.__exit__()
            if isinstance(error, Stopped):
                raise MorsError(
                    f"A new kernel {error}. Check --memory-limit and the install."
                ) from None
            raise
        self.seconds_used = 0
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._family()[1:]:
            with suppress(psutil.Error):
                process.kill()
        self.client.stop_channels()
        self.kernel.shutdown_kernel(now=True)

    def _family(self) -> list[psutil.Process]:
        with suppress(psutil.Error):
            return [self.process, *self.process.children(recursive=True)]
        return []

    def _use(self) -> tuple[float, float]:
        """Processor seconds so far, and gigabytes now, of the kernel and all that it started."""
        seconds = size = 0.0
        for process in self._family():
            with suppress(psutil.Error):
                seconds += sum(process.cpu_times()[:4])
                size += process.memory_info().rss
        return seconds, size / 2**30

    def run(self, code: str, seconds: float, **options: Any) -> dict[str, Any]:
        """Run a cell, and return the kernel's reply."""
        start = last = self._use()[0]
        self.client.execute(code, allow_stdin=False, stop_on_error=False, **options)
        reply, waited = None, 0.0
        while reply is None:
            with suppress(Empty):
                reply = self.client.get_shell_msg(timeout=TICK)["content"]
            now, gigabytes = self._use()
            # On a busy machine, code that is queuing for the processor is not waiting.
            is_queuing = psutil.LINUX and self.process.status() == psutil.STATUS_RUNNING
            waited, last = waited + TICK * (now == last and not is_queuing), now
            if self.limits.cancelled.is_set():
                raise KeyboardInterrupt
            if now - start > seconds:
                raise Stopped(f"took over {seconds:.0f} s of processor time", "out of time")
            if waited > PATIENCE * seconds:
                raise Stopped(f"waited for over {PATIENCE * seconds:.0f} s", "out of time")
            if gigabytes > self.limits.gigabytes:
                raise Stopped(f"took over {self.limits.gigabytes:g} GB of memory")
            if not self.kernel.is_alive():
                raise Stopped("ended or crashed Python")
        if any(one["source"] == "ask_exit" for one in reply.get("payload", ())):
            raise Stopped("ended Python with exit()")
        self.seconds_used += last - start
        return reply

    def call(self, function: str, *arguments: Any, seconds: float) -> Any:
        """Call a function of `in_kernel` there."""
        module = "__import__('mors_tools.course.in_kernel').course.in_kernel"
        wanted = {"it": f"{module}.answer({function!r}, {json.dumps(arguments)!r})"}
        reply = self.run("", seconds, silent=True, user_expressions=wanted)
        try:
            shown = reply["user_expressions"]["it"]["data"]["text/plain"]
            return json.loads(bytes.fromhex(shown.strip("'")))
        except (KeyError, ValueError):
            raise Stopped("left Python unable to answer") from None
