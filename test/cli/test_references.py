"""References in SQL, and the settings that are refused before any broker is asked."""

import pytest

TOPIC = ["--to", "kafka://127.0.0.1:1/out"]


@pytest.fixture
def scans(tmp_path):
    folder = tmp_path / "scans"
    folder.mkdir()
    (folder / "a.csv").write_text("n,region\n1,EU\n22,US\n")
    (folder / "b.csv").write_text("n,region\n3,EU\n")
    return folder


@pytest.mark.parametrize("rules", ["standard", "ksql"])
def test_sql_reads_metadata_and_user_data(weir, scans, rules):
    sql = """SELECT @metadata(FileName) AS "f", @METADATA(fileoffset) + 1 AS "o",
             @metadata(Directory) AS "d", @UserData(tenant) AS "t" FROM scans"""
    formula = "other=1; tenant=replace(lcase(region), 'e', ';')"
    assert weir("--from", scans, "--rules", rules, "--userdata", formula, sql).rows == [
        {"f": name, "o": place + 1, "d": str(scans), "t": tenant}
        for name, place, tenant in [("a.csv", 9, ";u"), ("a.csv", 14, "us"), ("b.csv", 9, ";u")]
    ]


def test_sql_groups_by_metadata(weir, scans):
    sql = "SELECT @metadata(FileName) AS f, sum(n) AS n FROM scans GROUP BY ALL"
    assert weir("--from", scans, sql).rows == [{"f": "a.csv", "n": 23}, {"f": "b.csv", "n": 3}]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--message-header", "t=@metadata(TableName)"], "comes with change data"),
        (["--MessageHeader", "@metadata(offset)"], "comes with a topic"),
        (["--message-header", "@metadata(FileNme)"], "never have @metadata(FileNme)"),
        (["--message-header", "@userdata(tenant)"], "never have @userdata(tenant)"),
        (["--message-header", "@other(x)"], "there is no @other"),
        (["--message-header", 'a="b'], "expected a closing quote"),
        (["--message-header", "regoin"], 'there is no column "regoin"'),
        (["--message-header", "region.x"], 'has no field "x"'),
        (["--members", "userdata", "--userdata", "t=lower(nope)"], 'user data "t"'),
        (["--userdata", "lower(region)"], "expected name=expression"),
        (["--message-key", "Custom"], "needs CUSTOM_MESSAGE_KEY"),
        (["--message-key", "None", "--custom-message-key", "n"], "must be Custom"),
        (["--custom-message-key", "n;N=region"], "as well as an earlier one"),
        (["--message-key", "Primary"], "expected None|Custom|PrimaryKey"),
        (["--message-key", "PrimaryKey"], "no structured schema"),
        (["--on-delete", "tombstone"], "have no key"),
        (["--cleanup-policy", "compact"], "is compacted"),
        (["--keep-headers"], "files have none"),
        (["--topics", "%,%"], "needs TOPIC_KEY"),
        (["--topic-key", "region", "--topics", "EU,a/b"], "cannot lead to a topic"),
        (["--custom-message-key", "n", "--key-format", "avro"], "need a registry"),
        (["--custom-message-key", "n,region", "--key-format", "kafka"], "holds one column"),
    ],
)
def test_what_can_never_work_is_refused(weir, scans, options, words):
    result = weir("--from", scans, *TOPIC, *options, "SELECT n FROM scans")
    assert result.status == 2
    assert words in result.error["message"]


def test_groups_have_only_what_they_are_grouped_by(weir, scans):
    sql = "SELECT count(*) FROM scans GROUP BY region"
    result = weir("--from", scans, *TOPIC, "--message-header", "@metadata(FileName)", sql)
    assert 'the groups have no "FileName"' in result.error["message"]


def test_the_settings_need_a_topic(weir, scans):
    result = weir("--from", scans, "--message-header", "n", "FROM scans")
    assert "MESSAGE_HEADER is for a topic's messages" in result.error["message"]
