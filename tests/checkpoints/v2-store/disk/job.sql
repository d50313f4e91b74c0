SET state = 'disk';
CREATE STREAM o (id BIGINT, k VARCHAR, ts TIMESTAMP, WATERMARK FOR ts AS ts) WITH (path = 'o.csv');
CREATE STREAM r (pk BIGINT, k VARCHAR, v DECIMAL(20, 2), PRIMARY KEY (pk))
  WITH (path = 'r.csv', op_column = 'op');
CREATE STREAM q (k VARCHAR, price DOUBLE, ts TIMESTAMP) WITH (path = 'q.csv');
SELECT o.id, r.v, q.price
FROM o
LEFT JOIN LATERAL SNAPSHOT(input => TABLE r, state_ttl => INTERVAL '1' DAY) r ON o.k = r.k
ASOF LEFT JOIN q ON o.k = q.k AND o.ts >= q.ts;
