#pragma once

#include <functional>
#include <string>
#include <vector>

#include "driver/query.h"

/// Whether the data that a query is offered is the data that it reads.
namespace tenon::driver {

/// Whether a relation's rows come from outside the script.
using IsSupplied = std::function<bool(const bound::Relation& relation)>;

/// The relations that the query reads, through a port or as a table, each once and in order.
std::vector<size_t> relations_read(const Query& query);

/// Gives warnings of inputs, and of inserted rows, that the query never reads. Throws error[usage]
/// for an input that looks like the misspelt name of a relation without data.
std::vector<std::string> check_input_use(const Query& query, const IsSupplied& is_supplied);

/// As Session::is_reread.
bool is_reread(const Query& query, size_t relation);

/// The refusals of a stream without an end: where it drives a query that Stages::waits_for_end, and
/// where it is one of Stages::whole_streams.
Error endless_error(const Query& query, size_t relation);
Error whole_stream_error(const Query& query, size_t relation, Span span);

/// Gives a warning for each table that has neither an input nor inserted rows.
std::vector<std::string> tables_without_data(const Query& query, const IsSupplied& is_supplied);

}  // namespace tenon::driver
