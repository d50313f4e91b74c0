#include "connectors/postgres/stamp.h"

#include <algorithm>
#include <ranges>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tenon::io::postgres {
namespace {

/// It takes no lock on the table, so nothing can hold it up. Of the entries that put the table in
/// the publication only the oldest counts, since one more changes nothing.
constexpr const char* kPublishedMark = R"(
    WITH c AS (SELECT * FROM pg_class WHERE oid = to_regclass($2)),
         family AS (SELECT k.oid, k.relnamespace FROM pg_class k WHERE k.oid = ANY (
           ARRAY(SELECT oid FROM c UNION SELECT pg_partition_ancestors(oid)::oid FROM c)))
    SELECT concat_ws('-', c.oid, p.oid, p.pubviaroot AND (c.relkind = 'p' OR c.relispartition),
      (SELECT min(oid) FROM (
         SELECT r.oid FROM pg_publication_rel r JOIN family f ON r.prrelid = f.oid
         WHERE r.prpubid = p.oid {}) AS entries))
    FROM pg_publication p, c
    WHERE p.pubname = $1 AND c.relpersistence = 'p'
      AND p.pubinsert AND (NOT $3 OR pubupdate AND pubdelete AND pubtruncate))";

constexpr int kFirstVersionWithSchemas = 150000;
constexpr const char* kEntriesOfSchemas = R"(
    UNION ALL SELECT n.oid FROM pg_publication_namespace n JOIN family f ON pnnspid = relnamespace
    WHERE n.pnpubid = p.oid)";

/// A number for each name of the JSON array $2, which is 0 if the table has no such column.
constexpr const char* kColumnMarks = R"(
    SELECT concat(encode(convert_to(name, 'UTF8'), 'hex'), '.', coalesce(attnum, 0))
    FROM jsonb_array_elements_text($2) AS name
    LEFT JOIN pg_attribute ON attrelid = $1 AND attname::text = name)";

std::string published_mark(Connection& connection, const Subscription& stream) {
  const bool has_schemas = connection.server_version() >= kFirstVersionWithSchemas;
  const Result mark = connection.run(
      fmt::format(kPublishedMark, has_schemas ? kEntriesOfSchemas : ""),
      {stream.settings.publication, stream.shape.from, stream.takes_all() ? "true" : "false"});
  return mark.empty() ? "none" : mark.text(0);
}

std::vector<std::string> column_marks(Connection& connection, const Subscription& stream) {
  std::vector<size_t> read;
  for (size_t column = 0; column < stream.request.columns.size(); ++column) {
    if (stream.request.wanted[column]) {
      read.push_back(column);
    }
  }
  const std::string table = std::to_string(stream.shape.oid);
  return connection.run(kColumnMarks, {table, stream.names_as_json(read)}).texts_of(0);
}

std::vector<std::string> marks_in(std::string_view stamp) {
  return stamp | std::views::split(',') | std::ranges::to<std::vector<std::string>>();
}

}  // namespace

std::string stamp_of(Connection& connection, const Subscription& subscription) {
  // Only rows that are kept up to date can go stale.
  std::vector<std::string> marks = subscription.takes_all() ? column_marks(connection, subscription)
                                                            : std::vector<std::string>();
  marks.push_back(published_mark(connection, subscription));
  return fmt::to_string(fmt::join(marks, ","));
}

bool is_covered(std::string_view stamp, std::string_view other) {
  const std::vector<std::string> others = marks_in(other);
  return std::ranges::all_of(marks_in(stamp), [&](const std::string& mark) {
    return std::ranges::contains(others, mark);
  });
}

}  // namespace tenon::io::postgres
