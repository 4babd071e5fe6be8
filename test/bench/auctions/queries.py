"""Nexmark's queries in both dialects. `{bid}` and the like stand for the topics."""

from dataclasses import dataclass

WATERMARK_DELAY_S = 4


@dataclass
class Query:
    reads: tuple[str, ...]
    columns: str  # Of the result, in Flink's types.
    weir: str
    flink: str = ""  # Where it differs.
    key: str = ""  # A result replaces the earlier ones with this column's value.
    compared: str = "SELECT * FROM result"


def tumbling(table: str) -> str:
    return f"TABLE(TUMBLE(TABLE {table}, DESCRIPTOR(`dateTime`), INTERVAL '10' SECOND))"


# The winning bid of each auction, once it has closed. None here lasts as long as a second.
WINNING_BIDS = """
    FROM {bid} AS b JOIN {auction} AS a ON b.auction = a.id
     AND b.`dateTime` BETWEEN a.`dateTime` AND a.`dateTime` + INTERVAL '1' SECOND
    WHERE b.`dateTime` <= a.expires
    GROUP BY a.id, a.seller, a.category, SESSION(b.`dateTime`, INTERVAL '1' SECOND)"""
CATEGORY_AVERAGES = f"""
    SELECT category, avg(CAST(paid AS DOUBLE)) AS average
    FROM (SELECT a.category, max(b.price) AS paid {WINNING_BIDS}) AS sales GROUP BY category"""
SELLER_AVERAGES = f"""
    SELECT seller, id, closed, paid, avg(CAST(paid AS DOUBLE)) OVER
        (PARTITION BY seller ORDER BY closed ROWS BETWEEN 9 PRECEDING AND CURRENT ROW) AS average
    FROM (SELECT a.seller, a.id, max(b.price) AS paid, CLOSED AS closed {WINNING_BIDS}) AS sales"""
LOCAL_ITEMS = """
    SELECT p.name, p.city, p.state, a.id FROM {auction} AS a JOIN {person} AS p ON a.seller = p.id
    WHERE a.category = 10 AND p.state IN ('OR', 'ID', 'CA')"""

QUERIES = {
    "q0": Query(
        ("bid",),
        "auction BIGINT, bidder BIGINT, price BIGINT, `dateTime` TIMESTAMP(3), extra STRING",
        "SELECT auction, bidder, price, `dateTime`, extra FROM {bid}",
    ),
    "q1": Query(
        ("bid",),
        "auction BIGINT, bidder BIGINT, price DECIMAL(23, 3), `dateTime` TIMESTAMP(3),"
        " extra STRING",
        "SELECT auction, bidder, 0.908 * price AS price, `dateTime`, extra FROM {bid}",
    ),
    "q2": Query(
        ("bid",),
        "auction BIGINT, price BIGINT",
        "SELECT auction, price FROM {bid} WHERE mod(auction, 123) = 0",
    ),
    "q3": Query(
        ("auction", "person"),
        "name STRING, city STRING, state STRING, id BIGINT",
        LOCAL_ITEMS
        + " AND a.dateTime BETWEEN p.dateTime - INTERVAL 1 DAY AND p.dateTime + INTERVAL 1 DAY",
        LOCAL_ITEMS,
    ),
    "q4": Query(
        ("bid", "auction"),
        "category BIGINT, average DOUBLE",
        CATEGORY_AVERAGES,
        key="category",
        compared="SELECT category, round(last(average), 3) FROM result GROUP BY category",
    ),
    "q5": Query(
        ("bid",),
        "auction BIGINT, bids BIGINT, since TIMESTAMP(3)",
        """SELECT auction, count(*) AS bids, window_start AS since FROM {bid}
           GROUP BY auction, HOP(dateTime, INTERVAL 2 SECOND, INTERVAL 10 SECOND)
           QUALIFY bids = max(bids) OVER (PARTITION BY window_start)""",
        """WITH counts AS (
               SELECT auction, count(*) AS bids, window_start, window_end FROM TABLE(HOP(
                   TABLE {bid}, DESCRIPTOR(`dateTime`), INTERVAL '2' SECOND, INTERVAL '10' SECOND))
               GROUP BY auction, window_start, window_end),
           tops AS (SELECT max(bids) AS bids, window_start, window_end FROM counts
                    GROUP BY window_start, window_end)
           SELECT c.auction, c.bids, c.window_start FROM counts AS c JOIN tops AS t
           ON c.window_start = t.window_start AND c.window_end = t.window_end
           AND c.bids >= t.bids""",
    ),
    "q6": Query(
        ("bid", "auction"),
        "seller BIGINT, id BIGINT, closed TIMESTAMP(3), paid BIGINT, average DOUBLE",
        SELLER_AVERAGES.replace("CLOSED", "window_end"),
        SELLER_AVERAGES.replace("CLOSED", "SESSION_ROWTIME(b.`dateTime`, INTERVAL '1' SECOND)"),
        # Flink stamps a session a millisecond sooner, and takes sales that close together in any
        # order. So averages are compared where no such tie lies on an edge of the frame.
        compared="""
            SELECT seller, id, paid, CASE
                WHEN closed IN (lag(closed) OVER sales, lead(closed) OVER sales)
                  OR lag(closed, 9) OVER sales = lag(closed, 10) OVER sales THEN NULL
                ELSE round(average, 3) END
            FROM result WINDOW sales AS (PARTITION BY seller ORDER BY closed, id)""",
    ),
    "q7": Query(
        ("bid",),
        "auction BIGINT, price BIGINT, bidder BIGINT, `dateTime` TIMESTAMP(3), extra STRING",
        """SELECT b.auction, b.price, b.bidder, b.dateTime, b.extra FROM {bid} AS b
           JOIN (SELECT max(price) AS price, window_end AS ended FROM {bid}
                 GROUP BY TUMBLE(dateTime, INTERVAL 10 SECOND)) AS top
           ON b.price = top.price
           AND b.dateTime >= top.ended - INTERVAL 10 SECOND AND b.dateTime < top.ended""",
        f"""SELECT b.auction, b.price, b.bidder, b.`dateTime`, b.extra FROM {tumbling("{bid}")} AS b
            JOIN (SELECT max(price) AS price, window_start, window_end FROM {tumbling("{bid}")}
                  GROUP BY window_start, window_end) AS top
            ON b.price = top.price
            AND b.window_start = top.window_start AND b.window_end = top.window_end""",
    ),
    "q8": Query(
        ("person", "auction"),
        "id BIGINT, name STRING, since TIMESTAMP(3)",
        """SELECT p.id, p.name, p.since
           FROM (SELECT id, name, TUMBLE(dateTime, INTERVAL 10 SECOND) AS since
                 FROM {person} GROUP BY ALL) AS p
           JOIN (SELECT seller, TUMBLE(dateTime, INTERVAL 10 SECOND) AS since
                 FROM {auction} GROUP BY ALL) AS a
           ON p.id = a.seller AND p.since = a.since""",
        f"""SELECT p.id, p.name, p.window_start
            FROM (SELECT id, name, window_start, window_end FROM {tumbling("{person}")}
                  GROUP BY id, name, window_start, window_end) AS p
            JOIN (SELECT seller, window_start, window_end FROM {tumbling("{auction}")}
                  GROUP BY seller, window_start, window_end) AS a
            ON p.id = a.seller AND p.window_start = a.window_start
            AND p.window_end = a.window_end""",
    ),
    "q11": Query(
        ("bid",),
        "bidder BIGINT, bids BIGINT, since TIMESTAMP(3), ended TIMESTAMP(3)",
        """SELECT bidder, count(*) AS bids, window_start AS since, window_end AS ended
           FROM {bid} GROUP BY bidder, SESSION(dateTime, INTERVAL 10 SECOND)""",
        """SELECT bidder, count(*), SESSION_START(`dateTime`, INTERVAL '10' SECOND),
                  SESSION_END(`dateTime`, INTERVAL '10' SECOND)
           FROM {bid} GROUP BY bidder, SESSION(`dateTime`, INTERVAL '10' SECOND)""",
    ),
}
