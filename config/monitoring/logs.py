"""Sends all that a process has to report through one handler, in place of Django's own set-up."""

import logging
import logging.config
import sys
import threading
import warnings
from typing import Any

from config.monitoring import discretion

logger = logging.getLogger(__name__)


def configure(config: dict[str, Any]) -> None:
    logging.config.dictConfig(config)
    # Python prints these four by itself, each with the values that it was given.
    logging.raiseExceptions = False
    warnings.showwarning = _log_warning
    threading.excepthook = _log_stray
    sys.unraisablehook = _log_stray


def _log_warning(
    message: Warning | str, category: type[Warning], filename: str, lineno: int, *_: Any, **__: Any
) -> None:
    details = {"at": discretion.place(filename, lineno)}
    logger.warning("Python gave a %s.", category.__name__, extra={"details": details})


def _log_stray(stray: Any) -> None:
    if stray.exc_type is not SystemExit:
        logger.error(
            "Nothing caught an error.", exc_info=(stray.exc_type, stray.exc_value, stray.exc_traceback)
        )
