"""Commands that work as pasted into a shell."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from fairsweep.settings import key_of

OF_THE_DATA = re.compile(r"--config-|[+~]*(dataset|data_dir|download_from|splits|task|decision)\b")


@dataclass(frozen=True)
class Commands:
    root: Path  # the output_dir
    reported: Path  # the same, or one sweep's folder

    def run(self, words: Sequence[str]) -> str:
        """In this output_dir, so that what is finished is reused."""
        kept = [word for word in words if key_of(word) != "output_dir"]
        return command_line(*kept, f"output_dir={self._root_value}")

    def on_data_of(self, overrides: Sequence[str], *words: str) -> str:
        """A search on a job's data, and with none of its method's settings."""
        replaced = set(map(key_of, words))
        data = [w for w in overrides if OF_THE_DATA.match(w) and key_of(w) not in replaced]
        return self.run([*data, *words])

    def report(self, *flags: str) -> str:
        return command_line("report", str(self.reported), *flags)

    @cached_property
    def _root_value(self) -> str:
        if re.fullmatch(r"/[\w./-]+", str(self.root), re.ASCII):
            return str(self.root)
        from fairsweep.config.arguments import write_value  # Hydra is slow to import

        return write_value(str(self.root))


def command_line(*words: str) -> str:
    return " ".join(["fairsweep", *map(_quoted, words)])


def _quoted(word: str) -> str:
    """Hydra's single quotes go inside double ones, wherever the shell leaves those alone."""
    return f'"{word}"' if "'" in word and not set(word) & set('"$`\\!') else shlex.quote(word)
