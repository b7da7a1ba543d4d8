"""nginx, in front of gunicorn. It deals with slow clients, so that a thread only ever meets a whole request.

It also sends bulk work to a process of its own. `config/front.py` is the application's side.
"""

import fcntl
import grp
import os
import pwd
import resource
import shutil
import signal
import socket
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import TypedDict

from config.home import Home
from config.ops.services import data_folder, programs
from config.ops.services.processes import Child

# In the order in which gunicorn is given their sockets.
LANES = ("quick", "heavy")
CONFIGURATION = Path(__file__).with_name("nginx.conf")
LARGE_BODIES = """
        location ~ "{pattern}" {{
            client_max_body_size {megabytes}m;
            auth_request /.front/sender;
            proxy_pass http://$lane;
        }}
"""
MEMORY = Path("/dev/shm")
# Requests that may wait in a socket until they are taken.
WAITING = 4_096
MOST_OPEN_FILES = 16_384


class Route(TypedDict):
    """One that is treated unlike the rest."""

    pattern: str
    megabytes: int
    heavy_methods: list[str]


class Placeholders(Template):
    # nginx has the dollar sign for its own variables.
    delimiter = "%"


@dataclass(frozen=True)
class Lanes:
    """The supervisor holds the sockets, so that requests wait in them while gunicorn starts again."""

    folder: Path
    sockets: list[socket.socket]


@contextmanager
def lanes(*, in_memory: bool) -> Iterator[Lanes]:
    """Large bodies wait in nameless files in the same folder. Another region's must not reach this disk."""
    # TMPDIR could make a socket's path too long, and the data folder's disk may be full.
    parent = MEMORY if in_memory and MEMORY.is_dir() else Path("/tmp")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="teamlore-web-", dir=parent)))
        # Keeps systemd's periodic cleaning of /tmp away.
        fcntl.flock(stack.enter_context(data_folder.opened(folder)), fcntl.LOCK_EX)
        sockets = [stack.enter_context(socket.socket(socket.AF_UNIX)) for _ in LANES]
        for each, lane in zip(sockets, LANES, strict=True):
            each.bind(str(folder / lane))
            each.listen(WAITING)
        yield Lanes(folder, sockets)


def nginx(home: Home, listener: socket.socket, lanes: Lanes, routes: Sequence[Route]) -> Child:
    (lanes.folder / "nginx.conf").write_text(configuration(listener, lanes.folder, routes))
    # nginx takes the socket as it is. Without this, the last run's closed connections keep the port.
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    listener.listen(WAITING)
    listener.setblocking(False)
    return Child(
        home=home,
        name="front",
        title="nginx",
        # Its first log would get a notice at each start. Errors go to standard error all the same.
        command=[program(home), "-e", os.devnull, "-p", lanes.folder, "-c", "nginx.conf"],
        # This is how nginx inherits a socket.
        environment={"NGINX": f"{listener.fileno()};"},
        descriptors=[listener.fileno()],
        stop_signal=signal.SIGQUIT,
        # It has to live long enough to end its worker.
        orphan_signal=signal.SIGTERM,
    )


def program(home: Home) -> Path:
    """The machine's own comes first: it gets security updates, and needs no network."""
    if own := shutil.which("nginx", path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"])):
        build = subprocess.run([own, "-e", "stderr", "-V"], capture_output=True, text=True)
        # Before 1.20 it does not know -e.
        if build.returncode == 0 and "http_auth_request_module" in build.stderr:
            return Path(own)
    return programs.ensure(home, "nginx").parent / "sbin" / "nginx"


def has_started(lanes: Lanes) -> bool:
    return (lanes.folder / "nginx.pid").exists()


def configuration(listener: socket.socket, folder: Path, routes: Sequence[Route]) -> str:
    host, port = listener.getsockname()[:2]
    heavy = [
        f'"~^({"|".join(route["heavy_methods"])}) {route["pattern"].removeprefix("^")}" heavy;'
        for route in routes
        if route["heavy_methods"]
    ]
    _, allowed = resource.getrlimit(resource.RLIMIT_NOFILE)
    open_files = allowed if 0 < allowed < MOST_OPEN_FILES else MOST_OPEN_FILES
    return Placeholders(CONFIGURATION.read_text()).substitute(
        # Left to itself, root's nginx would become `nobody`, who cannot enter the folder.
        user=f"user {pwd.getpwuid(0).pw_name} {grp.getgrgid(0).gr_name};" if os.geteuid() == 0 else "",
        address=f"[{host.partition('%')[0]}]:{port}" if ":" in host else f"{host}:{port}",
        folder=folder,
        open_files=open_files,
        # A connection may also have a file.
        connections=open_files // 2,
        heavy_routes="\n        ".join(heavy),
        large_routes="".join(LARGE_BODIES.format(**route) for route in routes if route["megabytes"] > 1),
    )
