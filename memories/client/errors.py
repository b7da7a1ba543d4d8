class Failure(Exception):
    """Ends the command. The message is shown as it is, so it says what to do next."""


class Conflict(Failure):
    """Something else changed the server's state first. Beginning again may well succeed."""


class Unreachable(Failure):
    """The server did not answer, or cannot just now. The same request may succeed later."""


class ServerError(Unreachable):
    """The server met an error of its own, which may well be about this one request."""


class LoggedOut(Failure):
    """There is no key, or the server does not take it."""
