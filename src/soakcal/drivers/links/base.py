"""What the links share: settings, and one way to fail."""

from collections.abc import Iterator
from contextlib import contextmanager

from soakcal.config.bench import InstrumentSettings
from soakcal.core.errors import LinkError, SoakcalError


class Link:
    def __init__(self, name: str, settings: InstrumentSettings) -> None:
        profile = settings.profile
        self.name = name
        self.settings = settings
        self.line = settings.serial or profile.serial
        self.timeout_s = settings.timeout or profile.timeout
        self.send_terminator = profile.send_terminator
        self.reply_terminator = settings.reply_terminator or profile.reply_terminator

    @contextmanager
    def attempting(self, action: str) -> Iterator[None]:
        # The libraries raise many unrelated types, down to a bare Exception.
        try:
            yield
        except SoakcalError:
            raise
        except Exception as error:
            raise LinkError(f"{self.name} at {self.settings.address}: {action}: {error}") from error
