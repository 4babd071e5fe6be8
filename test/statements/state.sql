-- This made state/catalog, which every later weir must understand.
DEFINE least = '1';
SET 'auto.offset.reset' = 'earliest';
CREATE TYPE amount AS INT;
DROP STREAM IF EXISTS big;
CREATE STREAM sales (shop STRING KEY, n amount) WITH (PATH='sales.jsonl', VALUE_FORMAT='JSON');
CREATE STREAM big WITH (PATH='big.jsonl') AS SELECT * FROM sales WHERE n > ${least};
INSERT INTO sales VALUES ('ferry', 8);
