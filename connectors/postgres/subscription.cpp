#include "connectors/postgres/subscription.h"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/names.h"
#include "common/text/numbers.h"
#include "connectors/postgres/copy.h"
#include "connectors/postgres/stamp.h"

namespace tenon::io::postgres {
namespace {

constexpr const char* kStorageFacts = R"(
    SELECT relpersistence = 'p',
           relkind = 'r' AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid),
           row_security_active(oid)
    FROM pg_class c WHERE oid = $1)";

constexpr const char* kPublicationFacts = R"(
    SELECT pubinsert, pubupdate AND pubdelete AND pubtruncate, pubviaroot
    FROM pg_publication WHERE pubname = $1)";

/// Through JSON, since older servers have neither filters nor lists of columns.
constexpr const char* kPublishedColumns = R"(
    SELECT a.attname, a.atttypid, a.atttypmod, to_jsonb(t) ->> 'rowfilter'
    FROM pg_publication_tables t, pg_attribute a
    WHERE t.pubname = $1 AND format('%I.%I', t.schemaname, t.tablename) = $2
      AND a.attrelid = $3 AND a.attnum > 0 AND NOT a.attisdropped
      AND coalesce(to_jsonb(t) -> 'attnames' ? a.attname::text, true)
      AND (a.attgenerated = '' OR current_setting('server_version_num')::int >= 180000))";

constexpr const char* kIdentityColumns = R"(
    SELECT a.attname FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid
    WHERE c.oid = $1 AND a.attnum > 0 AND (c.relreplident = 'f' OR EXISTS (
      SELECT FROM pg_index i
      WHERE i.indrelid = c.oid AND a.attnum = ANY ((i.indkey::int2[])[0:i.indnkeyatts - 1])
        AND CASE c.relreplident WHEN 'd' THEN i.indisprimary WHEN 'i' THEN i.indisreplident END)))";

/// The changes of a partitioned table name their old rows as its partitions do.
constexpr const char* kStoringTables = R"(
    WITH RECURSIVE tree(oid) AS (
      SELECT $1::oid UNION ALL SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = tree.oid)
    SELECT c.oid, format('%I.%I', n.nspname, c.relname)
    FROM tree JOIN pg_class c USING (oid) JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind = 'r')";

/// Whether an index keeps the columns of the JSON array $2 unique at all times.
constexpr const char* kIsUnique = R"(
    SELECT FROM pg_index i
    WHERE i.indrelid = $1 AND i.indisunique AND i.indimmediate AND i.indpred IS NULL
      AND (i.indkey::int2[])[0:i.indnkeyatts - 1] <@ ARRAY(
        SELECT attnum FROM pg_attribute WHERE attrelid = $1 AND $2::jsonb ? attname::text))";

[[noreturn]] void refuse_setup(std::string message, std::string cure) {
  throw Error(ErrorKind::Io, std::move(message), {}, std::move(cure));
}

void check_server(Connection& connection, const Settings& settings, const Tend& tend) {
  const std::string level = connection.run("SHOW wal_level").text(0);
  if (level != "logical") {
    refuse_setup(fmt::format("the stream {} needs wal_level = logical, but its server has {}",
                             settings.relation, printable(level)),
                 "ALTER SYSTEM SET wal_level = logical; and then restart the server");
  }
  try {
    const Connection trial(settings, tend, Connection::Mode::Replication);
  } catch (const ServerError& error) {
    if (error.state() != ServerError::kNoPrivilege) {
      throw;
    }
    throw error.with_hint(fmt::format("ALTER ROLE {} REPLICATION;", connection.role()));
  }
}

void check_storage(Connection& connection, const Shape& shape) {
  const Result facts = connection.run(kStorageFacts, {std::to_string(shape.oid)});
  if ((shape.kind != 'r' && shape.kind != 'p') || facts.flag(1)) {
    throw Error(ErrorKind::Unsupported,
                fmt::format("a stream of {}, which {}", shape.label,
                            facts.flag(1) ? "other tables inherit from" : "is no plain table"),
                {}, "declare it with CREATE TABLE");
  }
  if (!facts.flag(0)) {
    refuse_setup(shape.label + " is unlogged, so its changes cannot be followed",
                 fmt::format("ALTER TABLE {} SET LOGGED;", shape.label));
  }
  if (facts.flag(2)) {
    refuse_setup(
        fmt::format(
            "row-level security would hide rows of {} from the snapshot, but not their changes",
            shape.label),
        fmt::format("ALTER ROLE {} BYPASSRLS;", connection.role()));
  }
}

void check_publication(Connection& connection, const Subscription& stream) {
  const std::string name = printable(quoted_name(stream.settings.publication));
  const Shape& shape = stream.shape;
  const bool is_partitioned = shape.kind == 'p';
  const Result facts = connection.run(kPublicationFacts, {stream.settings.publication});
  if (facts.empty()) {
    refuse_setup(
        fmt::format("the database of {} has no publication {}", stream.settings.relation, name),
        fmt::format("CREATE PUBLICATION {} FOR TABLE {}{};", name, shape.label,
                    is_partitioned ? " WITH (publish_via_partition_root = true)" : ""));
  }
  if (is_partitioned && !facts.flag(2)) {
    refuse_setup(
        fmt::format("the publication {} sends partitions, not {} as a whole", name, shape.label),
        fmt::format("ALTER PUBLICATION {} SET (publish_via_partition_root = true);", name));
  }
  if (!facts.flag(0) || (stream.takes_all() && !facts.flag(1))) {
    refuse_setup(
        fmt::format("the publication {} leaves out changes that {} needs", name,
                    stream.settings.relation),
        fmt::format("ALTER PUBLICATION {} SET (publish = 'insert, update, delete, truncate');",
                    name));
  }
}

void find_published(Connection& connection, Subscription& stream) {
  const std::string name = printable(quoted_name(stream.settings.publication));
  const Shape& shape = stream.shape;
  const Result columns = connection.run(
      kPublishedColumns, {stream.settings.publication, shape.from, std::to_string(shape.oid)});
  if (columns.empty()) {
    refuse_setup(fmt::format("the publication {} does not hold {}", name, shape.label),
                 fmt::format("ALTER PUBLICATION {} ADD TABLE {};", name, shape.label));
  }
  stream.filter = columns.text(3);
  for (const auto& [column, oid, modifier] :
       std::views::zip(columns.texts_of(0), columns.texts_of(1), columns.texts_of(2))) {
    stream.published_columns[column] = {parse_integer<uint32_t>(oid).value_or(0),
                                        parse_integer<int32_t>(modifier).value_or(0)};
  }
  const RowBuilder rows(shape, stream.settings, stream.request);
  for (const RowBuilder::Output& output : rows.outputs()) {
    if (!stream.published_columns.contains(output.server_name)) {
      refuse_setup(fmt::format("the publication {} does not send the column \"{}\" of {}", name,
                               printable(output.name), shape.label),
                   "add it to the table's list of columns there; a stored generated column needs "
                   "publish_generated_columns = stored, of PostgreSQL 18");
    }
  }
}

void check_identities(Connection& connection, const Subscription& stream) {
  const Result tables = connection.run(kStoringTables, {std::to_string(stream.shape.oid)});
  for (const auto& [oid, name] : std::views::zip(tables.texts_of(0), tables.texts_of(1))) {
    const std::vector<std::string> identity = connection.run(kIdentityColumns, {oid}).texts_of(0);
    // Without any, the server itself refuses to update or delete.
    if (!identity.empty()) {
      stream.check_identity(identity, printable(name));
    }
  }
}

void warn_of_loose_key(Connection& connection, const Subscription& stream) {
  const std::vector<size_t>& key = stream.request.primary_key;
  const std::string table = std::to_string(stream.shape.oid);
  if (!key.empty() && connection.run(kIsUnique, {table, stream.names_as_json(key)}).empty()) {
    stream.request.host.warn(fmt::format(
        "no index keeps the PRIMARY KEY of {} unique at all times in {}; if two rows share a key, "
        "even within a transaction, a change to one loses the other",
        stream.settings.relation, stream.shape.label));
  }
}

}  // namespace

std::string Subscription::names_as_json(std::span<const size_t> columns) const {
  const auto quoted = [this](size_t column) {
    return json_quoted(shape.column(request.columns[column].name).server_name);
  };
  return fmt::format("[{}]", fmt::join(columns | std::views::transform(quoted), ","));
}

void Subscription::check_identity(std::span<const std::string> identity,
                                  std::string_view table) const {
  const bool has_key = !request.primary_key.empty();
  for (size_t column = 0; column < request.columns.size(); ++column) {
    const std::string& name = request.columns[column].name;
    const bool is_needed =
        has_key ? std::ranges::contains(request.primary_key, column) : request.wanted[column];
    if (!is_needed || std::ranges::contains(identity, shape.column(name).server_name)) {
      continue;
    }
    std::string cure = fmt::format("ALTER TABLE {} REPLICA IDENTITY FULL;", table);
    if (!identity.empty()) {
      cure = fmt::format("declare it with PRIMARY KEY ({}), or: {}",
                         printable(fmt::to_string(fmt::join(identity, ", "))), cure);
    }
    refuse_setup(fmt::format("the updates and deletes of {} do not hold the old \"{}\", by which "
                             "{} finds their rows",
                             table, printable(name), settings.relation),
                 cure);
  }
}

Subscription subscribe(const Settings& settings, const ReadRequest& request) {
  const Tend tend = stop_on(request.host.wants_stop);
  Connection connection(settings, tend);
  check_server(connection, settings, tend);
  Subscription stream{settings, request, describe(connection, settings)};
  stream.request.commons = nullptr;
  stream.request.wanted.resize(request.columns.size(), true);
  check_storage(connection, stream.shape);
  stream.stamp = stamp_of(connection, stream);
  check_publication(connection, stream);
  find_published(connection, stream);

  if (stream.takes_all()) {
    check_identities(connection, stream);
    warn_of_loose_key(connection, stream);
  }
  if (!request.position && !request.skip_history) {
    const Copy trial(connection, settings, request);
  }
  return stream;
}

}  // namespace tenon::io::postgres
