-- Gives each trade the quote that held at its nanosecond, and its time on the clock in New York.
-- Trade 1 comes 400 ns before a new quote. Daylight saving begins between trades 3 and 4.

CREATE STREAM trades (id BIGINT, symbol VARCHAR, traded_at TIMESTAMP_NS, price DECIMAL(8, 2))
WITH (path = 'trades.csv');

CREATE TABLE quotes (symbol VARCHAR, quoted_at TIMESTAMP_NS, bid DECIMAL(8, 2), ask DECIMAL(8, 2))
WITH (path = 'quotes.csv');

SELECT t.id, t.symbol,
       (t.traded_at::TIMESTAMP AT TIME ZONE 'UTC') AT TIME ZONE 'America/New_York' AS in_new_york,
       t.price, q.bid, q.ask,
       epoch_ns(t.traded_at) - epoch_ns(q.quoted_at) AS quote_age_ns
FROM trades t
ASOF LEFT JOIN quotes q ON t.symbol = q.symbol AND t.traded_at >= q.quoted_at;
