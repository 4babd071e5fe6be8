"""The HTTP API over real topics."""

import uuid

from ksqldb import KSQLdbClient
from serving import Served, eventually


def test_rows_go_in_and_come_out(weir, broker, tmp_path):
    topic = f"served-{uuid.uuid4().hex}"
    server = Served(weir, "--broker", broker.address, "--state-dir", tmp_path)
    server.run(f"""
        CREATE STREAM s (k STRING KEY, n INT)
          WITH (KAFKA_TOPIC='{topic}', PARTITIONS=2, FORMAT='JSON');
        CREATE TABLE t WITH (KAFKA_TOPIC='{topic}-t') AS SELECT k, SUM(n) FROM s GROUP BY k;""")
    rows = [{"k": f"k{n % 3}", "n": 2} for n in range(300)]
    assert KSQLdbClient(server.url).inserts_stream("s", rows)[-1] == {"status": "ok", "seq": 299}
    eventually(lambda: server.pull("SELECT * FROM t WHERE k = 'k1';") == [["k1", 200]])
    assert {"name": topic, "replicaInfo": [1, 1]} in server.run("SHOW TOPICS;")[0]["topics"]
    printed = server.ask("/query", {"ksql": f"PRINT '{topic}' FROM BEGINNING LIMIT 1;"})
    assert 'value: {"N":2}' in printed.text
    assert server.live.stop().status == 0
