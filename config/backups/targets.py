"""A database that is being restored into. It carries a mark until the whole restore is done."""

import contextlib
from collections.abc import Iterator

from config.backups import direct
from config.services.console import CannotRun
from config.upgrades import emptiness, fitness, places, versions

# Those that an extension brought along do not count.
TABLES = """
    SELECT oid::regclass::text FROM pg_class
    WHERE relkind IN ('r', 'p') AND relnamespace = current_schema()::regnamespace
    AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = pg_class.oid AND deptype = 'e')
"""


class Target:
    def __init__(self, name: str, connection: direct.Connection) -> None:
        self.name = name
        self.connection = connection

    def check_is_free(self) -> None:
        # A node that starts meanwhile would otherwise migrate it.
        locked = self.connection.execute(
            "SELECT pg_try_advisory_lock(hashtextextended(%s, 0))", [versions.LOCK]
        )
        if locked.fetchone() != (True,):
            raise CannotRun(
                f"{places.subject(self.name)} is being restored or migrated; wait until that ends."
            )
        tables = set(self._tables()) - {emptiness.ACCEPTED}
        if tables and versions.RESTORING not in tables:
            remedy = (
                "set TEAMLORE_HOME to a new folder"
                if places.is_embedded(self.name)
                else f"set {places.variable(self.name)} to a new database"
            )
            raise CannotRun(f"{places.subject(self.name)} is not empty, and is left as it is; {remedy}.")

    def begin(self) -> None:
        """Clears away what an interrupted restore left."""
        with self.connection.transaction():
            fitness.check(self.connection.cursor(), self.name)
            self._drop(self._tables())
            self.connection.execute(f"CREATE TABLE {versions.RESTORING} ()")

    def analyse(self) -> None:
        """A dump has no statistics, and without them the first searches would be planned badly."""
        self.connection.execute(f"ANALYZE {', '.join(self._tables())}")

    def finish(self) -> None:
        self._drop([versions.RESTORING])

    def _drop(self, names: list[str]) -> None:
        if names:
            self.connection.execute(f"DROP TABLE {', '.join(names)} CASCADE")

    def _tables(self) -> list[str]:
        return [name for (name,) in self.connection.execute(TABLES)]


@contextlib.contextmanager
def opened(name: str) -> Iterator[Target]:
    with contextlib.closing(direct.connect(name)) as connection:
        target = Target(name, connection)
        target.check_is_free()
        yield target
