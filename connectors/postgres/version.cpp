#include "connectors/postgres/version.h"

#include <fmt/format.h>

#include "connectors/postgres/catalog.h"

namespace tenon::io::postgres {
namespace {

/// The snapshots of a standby do not list the transactions that are open.
constexpr const char* kEndedTransactions =
    "SELECT concat(pg_current_snapshot(), ' ', pg_last_wal_replay_lsn())";

/// Whether all its rows are stored here and open to this role; the columns that are; and what the
/// catalogue holds that can change the values of rows which stay where they are.
constexpr const char* kTableFacts = R"(
    SELECT c.relkind IN ('r', 'p', 'm') AND has_table_privilege(c.oid, 'SELECT')
             AND NOT row_security_active(c.oid)
             AND NOT (c.relhassubclass AND EXISTS (
               SELECT FROM pg_inherits JOIN pg_foreign_table ON ftrelid = inhrelid)),
           (SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum) FROM pg_attribute
            WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
              AND has_column_privilege(c.oid, attnum, 'SELECT')),
           concat_ws(' ', c.oid,
             (SELECT sum(xmin::text::int8) FROM pg_attribute WHERE attrelid = c.oid),
             (SELECT sum(xmin::text::int8) FROM pg_enum))
    FROM pg_class c WHERE c.oid = $1)";

/// Each version of a row has a place and a writer of its own, and those are cheap to read.
constexpr const char* kHashOfStamp =
    "hashtidextended(ctid, xmin::text::int8 << 32 # tableoid::int8)";

std::string sum_of(Connection& connection, std::string_view hash, const Shape& shape) {
  return connection
      .run(fmt::format("SELECT concat(count(*), ' ', sum({})) FROM {}", hash, shape.from))
      .text(0);
}

std::string hash_of_values(std::string_view columns) {
  return fmt::format("hashtextextended(ROW({})::text, 0)", columns);
}

}  // namespace

std::string VersionFinder::look() {
  for (bool is_fresh = !connection_;; is_fresh = true) {
    try {
      return look_once();
    } catch (...) {
      connection_.reset();
      good_for_.clear();
      // An old connection may have died with a server that is back by now.
      if (is_fresh) {
        throw;
      }
    }
  }
}

std::string VersionFinder::look_once() {
  if (!connection_) {
    connection_.emplace(settings_, tend_);
  }
  const std::string ended = connection_->run(kEndedTransactions).text(0);
  if (ended == good_for_) {
    return version_;
  }
  // Each statement sees what was committed by the time that it had its locks.
  connection_->run("BEGIN ISOLATION LEVEL READ COMMITTED, READ ONLY");
  const Shape shape = describe(*connection_, settings_);
  bool has_stamps = false;
  if (shape.oid == 0) {
    version_ = sum_of(*connection_, hash_of_values("q.*"), shape);
  } else {
    const Result facts = connection_->run(kTableFacts, {std::to_string(shape.oid)});
    has_stamps = facts.flag(0);
    const std::string hash = has_stamps ? kHashOfStamp : hash_of_values(facts.text(1));
    version_ = facts.text(2) + ' ' + sum_of(*connection_, hash, shape);
  }
  connection_->run("COMMIT");
  good_for_ = has_stamps ? ended : "";
  return version_;
}

}  // namespace tenon::io::postgres
