import re

import psutil

from config.home import Home
from config.ops.services import processes
from config.ops.services.processes import Child
from tests.ops.services.observing import living
from tests.support.server import wait_for


def test_a_child_that_keeps_failing_is_restarted_ever_more_slowly(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(processes, "FIRST_DELAY_SECONDS", 0.01)
    monkeypatch.setattr(processes, "LONGEST_DELAY_SECONDS", 0.04)
    child = Child(home=Home(tmp_path), name="flaky", title="the test", command=["sh", "-c", "exit 3"])
    restarter = processes.Restarter(child)
    child.start()
    delays = []

    def has_failed_four_times():
        restarter.tend()
        delays.extend(
            re.findall(r"ended with status 3; starting it again in (\S+) s", capsys.readouterr().out)
        )
        return len(delays) == 4

    wait_for(has_failed_four_times)

    assert delays == ["0.01", "0.02", "0.04", "0.04"]


def test_a_child_that_ignores_the_signal_to_stop_is_killed(tmp_path):
    deaf = tmp_path / "deaf"
    command = ["sh", "-c", 'trap "" TERM; sleep 600 & echo $$ $! > "$0.new"; mv "$0.new" "$0"; wait', deaf]
    child = Child(home=Home(tmp_path), name="deaf", title="the test", command=command, stop_seconds=0.1)
    child.start()
    wait_for(deaf.exists)
    processes = [psutil.Process(int(pid)) for pid in deaf.read_text().split()]

    child.stop()

    wait_for(lambda: not living(processes))
