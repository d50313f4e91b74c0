"""Compiles a SQL join to machine code once, and runs it on Arrow data.

query = tenon.compile(sql, tables={"users": users}, streams={"orders": orders.schema})
enriched = query.run(orders)

Paths and URLs serve wherever rows do, and `tenon.run` runs a whole job as the command line does.
"""

from tenon._errors import (
    AwaitingMatch,
    AwaitingWatermark,
    Backpressure,
    Cancelled,
    Error,
    GateClosed,
    InputWarning,
)
from tenon._jobs import reader, run
from tenon._native import version as __version__
from tenon._query import Query, compile

__all__ = [
    "AwaitingMatch",
    "AwaitingWatermark",
    "Backpressure",
    "Cancelled",
    "Error",
    "GateClosed",
    "InputWarning",
    "Query",
    "__version__",
    "compile",
    "reader",
    "run",
]
