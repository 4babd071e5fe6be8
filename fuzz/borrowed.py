"""Seeds and tokens that the manual and the SQL cases already hold, so that they never go stale."""

import re
from pathlib import Path

ROOT = Path(__file__).parent.parent
FUNCTION_PAGES = {
    "expression": ["functions.md", "ksql-functions.md"],
    "ksql_function": ["ksql-functions.md"],
    "sql": ["functions.md", "ksql-functions.md"],
}


def function_rows(target: str) -> list[list[str]]:
    """The cells of each row: its names, its result, and for a scalar an example and its value."""
    pages = [(ROOT / "docs" / page).read_text() for page in FUNCTION_PAGES.get(target, [])]
    lines = [line for page in pages for line in page.splitlines() if line.startswith("| `")]
    return [[cell.replace("\\|", "|") for cell in line[2:-2].split(" | ")] for line in lines]


def tokens_of(target: str) -> list[str]:
    names = {name for row in function_rows(target) for name in re.findall(r"`(\w\w+)", row[0])}
    return sorted(names)


def seeds_of(target: str) -> list[str]:
    if target == "expression":
        return [row[2].strip("` ") for row in function_rows(target) if len(row) == 4]
    if target == "sql":
        cases = "".join(path.read_text() for path in sorted(ROOT.glob("test/sql/*.test")))
        queries = re.findall(r"^(?:query|error)\b[^\n]*\n(.*?)\n----", cases, re.M | re.S)
        return [re.sub(r"\bFROM \w+", "FROM t", query) for query in queries]
    return []
