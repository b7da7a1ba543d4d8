"""The broker in the test's own process, from which no worker takes anything."""

from django.test import TestCase

from config.celery import app


def queued():
    """Takes all of the messages that wait in it."""
    with app.connection() as broker, broker.SimpleQueue("celery", no_ack=True) as queue:
        return [queue.get_nowait() for _ in range(queue.qsize())]


def sweep(task):
    """Runs a sweep, and then the turns that it has asked for."""
    queued()
    with TestCase.captureOnCommitCallbacks(using="region", execute=True):
        task()
    for message in queued():
        app.tasks[message.headers["task"]](*message.payload[0])
