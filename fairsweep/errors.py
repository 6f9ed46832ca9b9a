"""The one kind of error that is shown without a traceback."""


class UserError(Exception):
    """Something that the user can put right. The message says what, and how."""
