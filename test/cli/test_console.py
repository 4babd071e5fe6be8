"""The console at /ui, in headless Chromium."""

import json
import shutil

import pytest
from browser import Browser
from serving import Served, eventually, user_line

MINUTE = 60_000
MARKUP = "<img src=x onerror=alert(1)>"
RIDES = [
    {"id": 9007199254740993, "city": "Oslo", "at": 0},
    {"id": 2, "city": f'{MARKUP}"],', "at": 1000},
    {"id": None, "city": "Oslo", "at": MINUTE},
]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if shutil.which("chromium") is None:
        pytest.skip("chromium is not installed")
    started = Browser(tmp_path_factory.mktemp("chromium"))
    yield started
    started.close()


@pytest.fixture
def server(weir, jsonl, tmp_path):
    served = Served(weir, "--data-dir", tmp_path, "--commit-interval", "50ms")
    served.run(
        "CREATE STREAM rides (id BIGINT, city STRING, at BIGINT) "
        f"WITH (PATH='{jsonl('rides', RIDES)}', VALUE_FORMAT='JSON', TIMESTAMP='at');"
    )
    return served


@pytest.fixture
def page(browser, server):
    browser.open("about:blank")
    browser.events.clear()
    browser.open(f"{server.url}/ui")
    browser.until("#sources b", ["RIDES"])
    yield browser
    assert browser.complaints == []
    urls = [each["request"]["url"] for each in browser.heard("Network.requestWillBeSent")]
    assert f"{server.url}/ui/main.js" in urls
    assert browser.value("document.querySelectorAll('main img, nav img').length") == 0


def append(tmp_path, *lines):
    with (tmp_path / "rides.ndjson").open("a") as file:
        file.writelines(
            (each if isinstance(each, str) else json.dumps(each)) + "\n" for each in lines
        )


def test_the_policy_lets_no_text_become_markup_or_reach_another_site(browser, server):
    policy = server.ask("/ui").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy and "*" not in policy
    assert server.ask("/ui/").headers["Location"] == "../ui"
    assert server.ask("/ui/ui.c").status == 404
    browser.open(f"{server.url}/ui")
    browser.until("#health", ["healthy"])
    attempt = "try { document.body.innerHTML = '<b>' } catch (error) { error.name }"
    assert browser.value(attempt) == "TypeError"


def test_rows_come_live_as_text_until_stop(page, server, tmp_path):
    page.run("SELECT id, city FROM rides EMIT CHANGES;")
    cells = ["9007199254740993", "Oslo", "2", RIDES[1]["city"], "NULL", "Oslo"]
    page.until("#results td", cells)
    append(tmp_path, {"id": 4, "city": "Lima", "at": 0})
    page.until("#results td", [*cells, "4", "Lima"])
    page.click("#stop")
    page.until("#progress", ["Stopped · 4 rows"])
    eventually(lambda: server.ask("/overview").json["pushQueries"] == [])


def test_only_the_last_rows_are_kept(page, tmp_path):
    append(tmp_path, *({"id": n, "at": 0} for n in range(2500)))
    page.click("#sources button")
    page.until("#results tr:last-child td:first-child", ["2499"])
    assert len(page.texts("#results tbody tr")) == 1000
    page.until("#progress", ["Live · 2,503 rows · showing the last 1,000"])


def test_a_windowed_result_is_charted_with_each_windows_latest_value(page, tmp_path):
    page.run(
        "SELECT city, WINDOWSTART AS w, COUNT(*) AS n, MAX(at) AS last FROM rides "
        "WINDOW TUMBLING (SIZE 1 MINUTE) WHERE city = 'Oslo' GROUP BY city EMIT CHANGES;"
    )
    page.until("#results circle", ["Oslo 1970-01-01 00:00:00: 1", "Oslo 1970-01-01 00:01:00: 1"])
    append(tmp_path, {"city": "Oslo", "at": MINUTE + 5})
    page.until("#results circle", ["Oslo 1970-01-01 00:00:00: 1", "Oslo 1970-01-01 00:01:00: 2"])
    assert page.value("[...document.querySelector('select')].map((o) => o.text)") == ["N", "LAST"]


def test_statements_share_a_session_and_a_mistake_is_marked(page):
    page.run("DEFINE c='Os;lo'; /* ; */ SELECT '${c}' AS c FROM rides LIMIT 1; DESCRIBE rides")
    page.until("#results td:first-child", ["Os;lo", "ID", "CITY", "AT"])
    page.run("SELECT '東${c}', citi FROM rides; SHOW STREAMS;")
    page.until("#results mark", ["citi"])
    assert page.texts("#results table") == []
    page.run(
        "SHOW STREAMS EXTENDED; SHOW TABLES; SHOW QUERIES; SHOW TYPES; SHOW PROPERTIES; "
        "DESCRIBE FUNCTION ucase; EXPLAIN SELECT * FROM rides EMIT CHANGES; SHOW VARIABLES;"
    )
    page.until("#results .result:last-child td", ["C", "Os;lo"])


def test_queries_show_their_place_state_and_bad_records(page, server, tmp_path):
    page.run(
        f"CREATE TABLE counts WITH (PATH='{tmp_path}/counts.jsonl') AS SELECT city, COUNT(*) "
        f"AS `{MARKUP}` FROM rides WINDOW TUMBLING (SIZE 1 MINUTE) GROUP BY city;"
    )
    page.until("#queries .state", ["running"])
    [query] = server.ask("/overview").json["queries"]
    page.until("#sources li", MARKUP)
    assert page.texts("#graph .name") == ["RIDES", "COUNTS", query["id"]]
    assert len(page.texts("#graph .edge")) == 2
    append(tmp_path, {"city": "Oslo", "at": MARKUP})
    page.click("#graph .node[data-state=running]")
    page.until("#queries .bad-records li", "line 4")
    cells = page.texts("#queries tr:first-child td")
    figures = dict(zip(page.texts("#queries th"), cells, strict=True))
    assert (figures["Query"], figures["In"], figures["Bad"]) == (query["id"], "4", "1")
    assert MARKUP in page.texts("#queries .bad-records li")[0]
    assert figures["Watermark"] == "1970-01-01 00:01:00"
    assert figures["Lag"] == "0" and figures["Memory"].endswith("B")
    page.click("#queries .link")
    page.until("#queries .bad-records li", [])
    page.run("PAUSE ALL;")
    page.until("#queries .state", ["paused"])
    server.live.stop()
    page.until("#health", ["cannot reach the server"])


def test_it_works_behind_a_password(browser, weir, tmp_path):
    (tmp_path / "users").write_text(user_line("ann", "read-only", "tiger"))
    url = Served(weir, "--users", tmp_path / "users").url
    browser.open(url.replace("//", "//ann:tiger@") + "/ui")
    browser.until("#sources", "None yet")
    browser.run("CREATE TYPE t AS INT;")
    browser.until("#results .failure", "read")
