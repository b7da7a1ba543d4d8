"""The memory that the running server takes."""

from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil
from django.conf import settings


def megabytes() -> float | None:
    """PSS of `teamlore serve` and all that it started, less shared memory, which is PostgreSQL's buffers.

    None where that cannot be told: off Linux, or for a server that runs elsewhere or in another way.
    """
    with suppress(psutil.Error, OSError):
        if supervisor := _supervisor():
            return sum(map(_own_kilobytes, [supervisor, *supervisor.children(recursive=True)])) / 1024
    return None


def _supervisor() -> psutil.Process | None:
    port = urlsplit(settings.SITE_URL).port
    for socket in psutil.net_connections("tcp"):
        if socket.status == psutil.CONN_LISTEN and socket.laddr and socket.laddr.port == port and socket.pid:
            listener = psutil.Process(socket.pid)
            return next((one for one in [listener, *listener.parents()] if "serve" in one.cmdline()), None)
    return None


def _own_kilobytes(process: psutil.Process) -> int:
    lines = Path(f"/proc/{process.pid}/smaps_rollup").read_text().splitlines()[1:]
    sizes = {name: int(size) for name, size, _ in map(str.split, lines)}
    return sizes["Pss:"] - sizes["Pss_Shmem:"]
