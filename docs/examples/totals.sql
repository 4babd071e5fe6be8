CREATE STREAM payments (id BIGINT, merchant STRING, amount DOUBLE)
  WITH (PATH='docs/examples/payments.ndjson', VALUE_FORMAT='JSON');

CREATE TABLE totals WITH (PATH='totals.jsonl') AS
  SELECT merchant, SUM(amount) AS total FROM payments GROUP BY merchant;
