"""Jupyter kernels that run this interpreter, whatever kernels the user has registered."""

import os
import subprocess
from pathlib import Path
from typing import Any

from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpecManager

# The system allows about 104 bytes, and each channel adds its number.
LONGEST_SOCKET = 95


class Kernel(KernelManager):
    """A running kernel, with one connection at a time."""

    def __init__(
        self, socket: Path, folder: Path | None = None, environment: Any = os.environ, **more: Any
    ) -> None:
        # A port may be taken before a slow kernel opens it. A socket in a folder cannot.
        if os.name != "nt" and len(bytes(socket)) <= LONGEST_SOCKET:
            more |= {"transport": "ipc", "ip": str(socket)}
        # With no folders to look in, the only kernel is this interpreter's.
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **more)
        self.connection: Any = None
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        arguments = ["--HistoryManager.enabled=False"]
        self.start_kernel(cwd=folder, env=dict(environment), extra_arguments=arguments, **quiet)

    def client(self, **options: Any) -> Any:
        # papermill opens a connection for each notebook, and leaves it open.
        if self.connection is not None:
            self.connection.stop_channels()
        self.connection = super().client(**options)
        return self.connection
