class Failure(Exception):
    """Ends the command. The message is shown as it is, so it says what to do next."""


class Outrun(Failure):
    """Something else changed the server's state first. Beginning again may well succeed."""
