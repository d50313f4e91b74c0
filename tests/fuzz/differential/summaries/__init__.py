"""Queries that group, sort, rank, nest and combine, each with only one right answer."""
