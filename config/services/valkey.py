"""The embedded Valkey."""

import contextlib
from collections.abc import Iterator

from config.home import Home
from config.services import claim, programs
from config.services.account import Account
from config.services.child import Child


@contextlib.contextmanager
def running(home: Home) -> Iterator[Child]:
    # Nothing is saved: every task can be redone from the database.
    settings = {"port": "0", "unixsocket": str(home.broker_socket), "save": "", "loglevel": "warning"}
    options = [word for name, value in settings.items() for word in (f"--{name}", value)]
    server = Child(
        home=home,
        name="valkey",
        title="Valkey",
        command=[programs.ensure(home, "valkey") / "valkey-server", *options],
        environment={"LC_ALL": "C"},
        folder=home.sockets,
        account=Account.for_services(),
        logs_to_file=True,
    )
    try:
        server.start()
        server.wait_until(lambda: claim.is_listening(home.broker_socket))
        yield server
    finally:
        server.stop()
