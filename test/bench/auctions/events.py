"""Nexmark's people, auctions and bids, in the benchmark's published proportions and skews.

Of every 50 events, one is a person, three are auctions and 46 are bids. Half of the bids go to one
hot auction, and three in four sales and bids are by one hot person; the heat moves on after 100
auctions or people. Every choice is a hash of the event's number and the seed.
"""

from dataclasses import dataclass
from pathlib import Path

import duckdb

SEED = 1
SHARES = {"person": range(1), "auction": range(1, 4), "bid": range(4, 50)}

MACROS = f"""
CREATE MACRO draw(n, what, bound) AS (hash(hash(n) // 2 + what + 100 * {SEED}) % bound)::BIGINT;
CREATE MACRO pick(n, what, choices) AS choices[1 + draw(n, what, len(choices))];
CREATE MACRO letters(n, what, size) AS left(repeat(hex(hash(n, what)), 1 + size // 12), size);
CREATE MACRO price(n, what) AS round(100 * pow(10, draw(n, what, 6000000) / 1e6))::BIGINT;
CREATE MACRO stamp(ms) AS strftime(epoch_ms(ms), '%Y-%m-%d %H:%M:%S.%g');
-- The hot one, or any of the latest so many, or of the ten that are about to come.
CREATE MACRO recent(n, what, latest, how_many, odds, hot) AS 1000 + CASE
    WHEN draw(n, what, odds) > 0 THEN latest // 100 * 100 + hot
    ELSE latest + 10 - draw(n, what + 1, least(latest + 1, how_many) + 10) END;
"""

COLUMNS = {
    "person": """
        1000 + n // 50 AS id,
        letters(n, 1, 5) || ' ' || letters(n, 2, 7) AS name,
        letters(n, 3, 7) || '@' || letters(n, 4, 5) || '.example' AS emailAddress,
        letters(n, 5, 19) AS creditCard,
        pick(n, 6, ['Tucson', 'Fresno', 'Boise', 'Eugene', 'Spokane', 'Casper']) AS city,
        pick(n, 7, ['AZ', 'CA', 'ID', 'OR', 'WA', 'WY']) AS state,
        stamp(ms) AS dateTime,
        letters(n, 8, 100 + draw(n, 9, 50)) AS extra""",
    "auction": """
        1000 + n // 50 * 3 + n % 50 - 1 AS id,
        letters(n, 1, 3 + draw(n, 2, 17)) AS itemName,
        letters(n, 3, 3 + draw(n, 4, 97)) AS description,
        price(n, 5) AS initialBid,
        price(n, 5) + price(n, 6) AS reserve,
        stamp(ms) AS dateTime,
        stamp(ms + 1 + draw(n, 7, 2 * in_flight_ms)) AS expires,
        recent(n, 8, n // 50, 1000, 4, 0) AS seller,
        10 + draw(n, 10, 5) AS category,
        letters(n, 11, 320 + draw(n, 12, 150)) AS extra""",
    "bid": """
        recent(n, 1, n // 50 * 3 + 2, 100, 2, 0) AS auction,
        recent(n, 3, n // 50, 1000, 4, 1) AS bidder,
        price(n, 5) AS price,
        'channel-' || draw(n, 6, 10000) AS channel,
        'https://auctions.example/' || letters(n, 7, 17) || '/item?from=search' AS url,
        stamp(ms) AS dateTime,
        letters(n, 8, 55 + draw(n, 9, 27)) AS extra""",
}


@dataclass(frozen=True)
class Events:
    count: int
    per_second: int = 10_000
    start_ms: int = 1_784_368_800_000

    def count_of(self, kind: str) -> int:
        return self.count // 50 * len(SHARES[kind])

    def write(self, kind: str, path: Path) -> None:
        """The events of one kind, as JSON lines in the order of their times."""
        share = SHARES[kind]
        numbers = f"""
            SELECT place // {len(share)} * 50 + {share.start} + place % {len(share)} AS n,
                   {self.start_ms} + n * 1000 // {self.per_second} AS ms,
                   {100 * 50 // 3 * 1000 // self.per_second} AS in_flight_ms
            FROM range({self.count_of(kind)}) AS places(place)"""
        with duckdb.connect() as database:
            database.execute(MACROS)
            database.execute(
                f"COPY (SELECT {COLUMNS[kind]} FROM ({numbers})) TO '{path}' (FORMAT json)"
            )
