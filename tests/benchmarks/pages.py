"""Times every page of a workspace with 100,000 memories, on a PostgreSQL of its own.

python -m tests.benchmarks.pages [--keep FOLDER] [--only review] [--queries]

It multiplies the sample workspace, and asks for each page with its filters, orders and last page, through all
of Django but no socket. The figure is the CPU time of Python and PostgreSQL together. The copies share the
sample's words and vectors and have no HNSW graph, so `teamlore bench` is the measure of search itself.
"""

import argparse
import logging
import os
import sys
import tempfile
from pathlib import Path

import django

from config.home import Home
from config.ops.services import postgres


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the workspace for the next run")
    parser.add_argument("--only", default="", help="a regular expression for the names of pages")
    parser.add_argument("--queries", action="store_true", help="show each page's slowest queries")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home = Home(options.keep or Path(scratch))
        with postgres.standalone(home, durable=False) as url:
            os.environ.update(DATABASE_URL=url, CELERY_BROKER_URL="memory://", TEAMLORE_HOME=str(home.path))
            os.environ.update(TEAMLORE_URL="http://testserver", TEAMLORE_REGIONS="", TEAMLORE_EMAIL_URL="")
            os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
            django.setup()
            logging.disable(logging.WARNING)
            from tests.pages import timing

            slow = timing.run(options.only, shows_queries=options.queries)
    sys.exit(f"Over {timing.MOST_TIMES} times one memory's page: {', '.join(slow)}" if slow else 0)


if __name__ == "__main__":
    main()
