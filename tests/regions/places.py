"""Everywhere that a marker could end up in a running installation."""

import contextlib
import socket
import subprocess
import threading

from config.ops.services import programs


def dump(home):
    """Of the PostgreSQL in this data folder."""
    command = [programs.ensure(home, "postgres") / "pg_dump", home.database_url()]
    return subprocess.run(command, capture_output=True, check=True).stdout


def files_in(folder, but=None):
    paths = [path for path in folder.rglob("*") if path.is_file() and but not in path.parents]
    for path in paths:
        with contextlib.suppress(FileNotFoundError):
            yield str(path), path.read_bytes()


def holding(marker, places):
    """The names of those that have it, as text or as PostgreSQL writes bytes."""
    spellings = [marker.encode(), marker.encode().hex().encode()]
    return [name for name, data in places if any(spelling in data for spelling in spellings)]


@contextlib.contextmanager
def overheard(home):
    """Every command that the broker gets, which is more than a dump at any one moment would show."""
    heard = bytearray()
    with socket.socket(socket.AF_UNIX) as broker:
        broker.connect(str(home.broker_socket))
        broker.sendall(b"MONITOR\r\n")

        def listen():
            while piece := broker.recv(2**16):
                heard.extend(piece)

        listener = threading.Thread(target=listen)
        listener.start()
        try:
            yield heard
        finally:
            broker.shutdown(socket.SHUT_RDWR)
            listener.join()
