"""Lines of JSON to and from dryrack."""

from __future__ import annotations

import json
from typing import IO, Any

PROTOCOL = 1

_decode = json.JSONDecoder().raw_decode


class Error(Exception):
    """dryrack refused a request, or has gone. The run is over."""


class Link:
    """One end of the conversation. What is sent is held back until flush or receive."""

    def __init__(self, reader: IO[bytes], writer: IO[bytes]) -> None:
        self._reader, self._writer = reader, writer
        self._unsent: list[str] = []

    def send(self, do: str, members: str) -> None:
        """members is JSON text already: json.dumps would take longer than the rest of most turns."""
        self._unsent.append(f'{{"do":"{do}"{members}}}\n')

    def flush(self) -> None:
        text, self._unsent = "".join(self._unsent), []
        try:
            self._writer.write(text.encode())
            self._writer.flush()
        except BrokenPipeError:
            raise Error("dryrack has ended") from None

    def receive(self) -> dict[str, Any]:
        if self._unsent:
            self.flush()
        line = self._reader.readline()
        if not line.startswith(b'{"'):
            raise Error("dryrack has ended")
        message: dict[str, Any] = _decode(line.decode())[0]
        if message["type"] == "error":
            raise Error(message["error"])
        return message
