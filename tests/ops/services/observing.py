"""Looks at a server from outside, as an operator would."""

import contextlib

import psutil
import psycopg

MARKS = {
    "postgres": "bin/postgres",
    "valkey": "valkey-server",
    "front": "nginx",
    "web": "gunicorn",
    "worker": " worker ",
    "scheduler": " beat ",
}


def child(server, name):
    """The supervisor's living child of that name, or None."""
    for process in psutil.Process(server.process.pid).children():
        with contextlib.suppress(psutil.NoSuchProcess):
            if MARKS[name] in " ".join(process.cmdline()):
                return process
    return None


def descendants(server):
    return psutil.Process(server.process.pid).children(recursive=True)


def living(processes):
    return [process for process in processes if _is_alive(process)]


def _is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def sql(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


def refusal(result):
    """The one line with which a command gave up."""
    assert result.returncode == 1, result.stdout + result.stderr
    lines = result.stderr.splitlines()
    assert len(lines) == 1, result.stderr
    return lines[0]
