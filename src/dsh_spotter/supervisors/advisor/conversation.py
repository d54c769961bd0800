"""One advisor's conversation. It only grows at the end, so that the provider's prefix cache hits."""

from collections.abc import Callable
from dataclasses import dataclass

from dsh_spotter.core.models import Utterance

TRIM_AT_CHARS = 100_000
TRIM_TO_CHARS = 20_000


@dataclass(frozen=True, slots=True)
class Exchange:
    since: int
    """The position in the session after which `update` begins."""
    update: str
    reply: str

    def __len__(self) -> int:
        return len(self.update) + len(self.reply)


class Conversation:
    def __init__(self, opening: Callable[[int], str]) -> None:
        """`opening` gives the text that stands in for everything up to a position."""
        self._opening = opening
        self._exchanges: list[Exchange] = []

    def messages(self, since: int, update: str) -> list[Utterance]:
        """The conversation, with an update at its end."""
        texts = [text for exchange in self._exchanges for text in (exchange.update, exchange.reply)]
        texts.append(update)
        opening = self._opening(self._exchanges[0].since if self._exchanges else since)
        texts[0] = f"{opening}\n{texts[0]}".lstrip()
        return [Utterance("assistant" if index % 2 else "user", text) for index, text in enumerate(texts)]

    def forget(self) -> bool:
        """Keep only the opening, and say whether that made it shorter."""
        had, self._exchanges = self._exchanges, []
        return bool(had)

    def add(self, exchange: Exchange) -> None:
        self._exchanges.append(exchange)
        # The first is not counted: a long prompt in it would only come back in the opening.
        if sum(map(len, self._exchanges[1:])) > TRIM_AT_CHARS:
            while sum(map(len, self._exchanges)) > TRIM_TO_CHARS:
                del self._exchanges[0]
