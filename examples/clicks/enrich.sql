-- Gives each item in the JSON body of a click its price, and the country of the visitor.
-- geo.mmdb holds the invented networks of networks.ndjson. A GeoLite2 file can take its place.

CREATE STREAM clicks (id BIGINT, ip INET, body JSON) WITH (path = 'clicks.ndjson');

CREATE TABLE geo WITH (path = 'geo.mmdb');

CREATE TABLE products (sku VARCHAR PRIMARY KEY, price DECIMAL(8, 2)) WITH (path = 'products.csv');

SELECT c.id, g.country, c.body->>'action' AS action, item.sku, p.price
FROM clicks c
LEFT JOIN (SELECT network, country.iso_code AS country FROM geo) g ON c.ip <<= g.network
CROSS JOIN UNNEST(c.body->>'$.items[*].sku') AS item(sku)
LEFT JOIN products p ON p.sku = item.sku;
