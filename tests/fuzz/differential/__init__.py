"""A differential fuzzer: random joins, expressions and summaries, on tenon and on DuckDB."""
