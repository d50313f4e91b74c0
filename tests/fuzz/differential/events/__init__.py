"""Events as they are: JSON, lists, time zones, nanoseconds, formats and addresses."""
