"""Keep the passwords in store addresses out of everything that is shown or saved."""

import re

PASSWORD = re.compile(r"(://[^:/\s]*:)\S*(?=@)|(\b(?:password|pwd)\\?=)[^&;\s'\"]*", re.IGNORECASE)


def redact(text: str) -> str:
    return PASSWORD.sub(r"\1\2***", text)
