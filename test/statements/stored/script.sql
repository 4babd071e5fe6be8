-- One query for each kind of state that persistent queries keep.
SET 'cache.max.bytes.buffering'='0';
CREATE STREAM trips (id INT KEY, port STRING, kg DOUBLE, at_ms BIGINT)
  WITH (PATH='trips.ndjson', VALUE_FORMAT='JSON', TIMESTAMP='at_ms');
CREATE STREAM fees (id INT KEY, fee INT, at_ms BIGINT)
  WITH (PATH='fees.ndjson', VALUE_FORMAT='JSON', TIMESTAMP='at_ms');
CREATE TABLE ships (id INT PRIMARY KEY, port STRING, at_ms BIGINT)
  WITH (PATH='ships.ndjson', VALUE_FORMAT='JSON', TIMESTAMP='at_ms');
CREATE TABLE ports (port STRING PRIMARY KEY, land STRING, at_ms BIGINT)
  WITH (PATH='ports.ndjson', VALUE_FORMAT='JSON', TIMESTAMP='at_ms');

CREATE TABLE minutes WITH (PATH='minutes.out') AS
  SELECT port, COUNT(*) n, SUM(kg) kg, AVG(kg) mean, MAX(kg) most, COLLECT_LIST(id) ids,
         LATEST_BY_OFFSET(id) last_id, TOPK(kg, 2) top, COUNT_DISTINCT(id) ships
  FROM trips WINDOW TUMBLING (SIZE 1 MINUTE) GROUP BY port;
CREATE TABLE spells WITH (PATH='spells.out') AS
  SELECT port, COUNT(*) n FROM trips WINDOW SESSION (10 SECONDS) GROUP BY port;
CREATE TABLE fleets WITH (PATH='fleets.out') AS SELECT port, COUNT(*) n FROM ships GROUP BY port;
CREATE STREAM homes WITH (PATH='homes.out') AS
  SELECT t.id, s.port FROM trips t JOIN ships s ON t.id = s.id;
CREATE STREAM charged WITH (PATH='charged.out') AS
  SELECT t.id, kg, fee FROM trips t JOIN fees f WITHIN 1 MINUTE ON t.id = f.id;
CREATE TABLE flags WITH (PATH='flags.out') AS
  SELECT s.id, land FROM ships s JOIN ports p ON s.port = p.port;
