"""The errors that are shown without a traceback."""


class UserError(Exception):
    """Something that the user can put right. The message says what, and how."""


class Unsupported(UserError):
    """A part that the job's task rules out. A search among such parts leaves it out."""


class Damaged(UserError, ValueError):
    """A file that fairsweep wrote can no longer be read. The argument is its path."""

    def __str__(self) -> str:
        return f"{self.args[0]} is damaged. The command that wrote it rebuilds it."
