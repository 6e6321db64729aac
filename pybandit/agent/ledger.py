"""Decision ids, and an agent's record of which decisions are learned and which reserve budget."""

import itertools
import re
import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from pybandit.core.registry import register
from pybandit.core.validation import validate_int
from pybandit.errors import InputError

# A decision is recognized as a duplicate for at least this many updates after its own.
DUPLICATE_WINDOW = 100_000
# A page is a bit mask of 1,024 consecutive ids, so a counter's ids take about one bit each.
_PAGE_BITS = 10
_OFFSET_MASK = 2**_PAGE_BITS - 1
_BITS = [1 << offset for offset in range(2**_PAGE_BITS)]
_HEXADECIMAL = re.compile("[0-9a-f]{1,256}")


def create_id_counter() -> Iterator[int]:
    """Count from the start of a random page, so that no two agents or copies share an id."""
    return itertools.count(secrets.randbits(110) << _PAGE_BITS)


def parse_hexadecimal(name: str, text: object) -> int:
    """Parse an id or a mask. Many JSON readers would round it if it were saved as a number."""
    if not (isinstance(text, str) and _HEXADECIMAL.fullmatch(text)):
        raise InputError(f"{name} must be a hexadecimal string, not {text!r:.80}")
    return int(text, 16)


@register("struct", keys="learned learned_before count reserved")
class LedgerRecord(NamedTuple):
    """A `Ledger` as it is saved, with its ids, page numbers and masks in hexadecimal."""

    recent_pages: Any
    older_pages: Any
    recent_count: int
    reserved_ids: Any


@dataclass(slots=True)
class Ledger:
    """The learned ids, as a range and two generations of pages, and the reserving ones.

    Attributes:
        recent_pages: The current generation: a mask by page number.
        older_pages: The previous generation, which is never modified.
        recent_count: The number of ids in the current generation.
        reserved_ids: The open decisions of an agent with budgets. Each reserves `largest_costs`.
        run_start: The first of the latest consecutive ids, which are not yet in a page.
        run_stop: The id after them. Rewards that arrive in order only increment it.
    """

    recent_pages: dict[int, int] = field(default_factory=dict)
    older_pages: dict[int, int] = field(default_factory=dict)
    recent_count: int = 0
    reserved_ids: set[int] = field(default_factory=set)
    run_start: int = 0
    run_stop: int = 0

    def is_learned(self, decision_id: int) -> bool:
        page = decision_id >> _PAGE_BITS
        mask = self.recent_pages.get(page) or self.older_pages.get(page, 0)
        is_in_page = mask & _BITS[decision_id & _OFFSET_MASK] != 0
        return is_in_page or self.run_start <= decision_id < self.run_stop

    def mark_learned(self, decision_id: int) -> None:
        if decision_id != self.run_stop:
            self._store_run()
            self.run_start, self.run_stop = decision_id, decision_id
        self.run_stop += 1

    def _store_run(self) -> None:
        if self.recent_count >= DUPLICATE_WINDOW:
            self.older_pages, self.recent_pages, self.recent_count = self.recent_pages, {}, 0
        start, stop = max(self.run_start, self.run_stop - DUPLICATE_WINDOW), self.run_stop
        self.recent_count += stop - start
        while start < stop:
            page, offset = start >> _PAGE_BITS, start & _OFFSET_MASK
            count = min(stop - start, len(_BITS) - offset)
            mask = self.recent_pages.get(page) or self.older_pages.get(page, 0)
            self.recent_pages[page] = mask | ((1 << count) - 1) << offset
            start += count
        self.run_start = stop

    def copy(self) -> Self:
        return replace(self, recent_pages={**self.recent_pages}, reserved_ids={*self.reserved_ids})

    def to_record(self) -> LedgerRecord:
        self._store_run()
        recent, older = (
            {f"{page:x}": f"{mask:x}" for page, mask in pages.items()}
            for pages in (self.recent_pages, self.older_pages)
        )
        reserved = [f"{decision_id:x}" for decision_id in sorted(self.reserved_ids)]
        return LedgerRecord(recent, older, self.recent_count, reserved)

    @classmethod
    def from_record(cls, record: LedgerRecord) -> Self:
        name = "each entry of ledger"
        recent, older = (
            {parse_hexadecimal(name, page): parse_hexadecimal(name, m) for page, m in pages.items()}
            for pages in (record.recent_pages, record.older_pages)
        )
        count = validate_int("ledger.count", record.recent_count, 0, 2 * DUPLICATE_WINDOW)
        return cls(recent, older, count, {parse_hexadecimal(name, x) for x in record.reserved_ids})
