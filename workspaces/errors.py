"""Why an action was refused. Every door shows the message as it is, so it says what to do next."""


class Refusal(Exception):
    status = 400
    headers: dict[str, str] = {}


class Invalid(Refusal):
    def __init__(self, message: str, *, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class Unauthenticated(Refusal):
    status = 401
    headers = {"WWW-Authenticate": 'Bearer realm="Teamlore"'}


class Denied(Refusal):
    status = 403


class Missing(Refusal):
    status = 404


class Clash(Refusal):
    """The request made sense once, but something else got there first."""

    status = 409


class Passing(Refusal):
    """The same request will work later."""

    def __init__(self, message: str, *, wait: int) -> None:
        super().__init__(message)
        self.headers = {"Retry-After": str(wait)}


class Throttled(Passing):
    status = 429


class Unavailable(Passing):
    status = 503
