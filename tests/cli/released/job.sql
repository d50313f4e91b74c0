CREATE STREAM o (id BIGINT, k BIGINT) WITH (path = 'o.csv');
CREATE STREAM r (k BIGINT, v VARCHAR) WITH (path = 'r.ndjson');
CREATE TABLE u (k BIGINT, name VARCHAR) WITH (path = 'u.csv');
SELECT id, v, name FROM o LEFT LATEST JOIN r USING (k) LEFT JOIN u ON o.k = u.k;
