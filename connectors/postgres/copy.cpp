#include "connectors/postgres/copy.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "connectors/postgres/wire.h"

namespace tenon::io::postgres {
namespace {

/// pg_class is read in the snapshot, but pg_relation_filenode answers for the present.
constexpr const char* kOutrunTables = R"(
    SELECT FROM pg_locks l
    WHERE l.pid = pg_backend_pid() AND pg_relation_filenode(l.relation) IS NOT NULL
      AND NOT EXISTS (SELECT FROM pg_class c WHERE c.oid = l.relation
                      AND c.relfilenode IN (0, pg_relation_filenode(l.relation))))";

class CopyOrigin final : public runtime::Origin {
 public:
  CopyOrigin(std::string label, uint64_t rows_before)
      : label_(std::move(label)), rows_before_(rows_before) {}

  runtime::Place place_of(size_t row) const override {
    return {label_, fmt::format("row {}", rows_before_ + row + 1)};
  }
  /// No later run can have the same snapshot.
  std::string position_before(size_t /*row*/) const override { return {}; }

 private:
  std::string label_;
  uint64_t rows_before_;
};

}  // namespace

void begin_reading(Connection& connection, const std::string& snapshot) {
  // A scan that joined another in mid-table would give its rows in an order of that moment.
  connection.run(
      "BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY; SET LOCAL synchronize_seqscans = off");
  if (!snapshot.empty()) {
    connection.run(fmt::format("SET TRANSACTION SNAPSHOT '{}'", snapshot));
  }
}

bool is_snapshot_outrun(Connection& connection) {
  return !connection.run(kOutrunTables).empty();
}

Copy::Copy(Connection& connection, const Settings& settings, const ReadRequest& request)
    : connection_(connection),
      shape_(describe(connection, settings)),
      rows_(shape_, settings, request),
      portion_{reading_account(request.host, settings.relation),
               request.host.thresholds.chunk_bytes, 4},
      most_rows_(request.host.thresholds.scan_rows) {
  if (request.watermark_column) {
    const SourceColumn& time = shape_.column(request.columns[*request.watermark_column].name);
    order_ = " ORDER BY " + quoted_name(time.server_name);
  }
  try {
    connection.run(fmt::format("SELECT {} FROM {} LIMIT 0", select_list(), shape_.from));
  } catch (const ServerError& error) {
    if (error.state() != ServerError::kNoPrivilege) {
      throw;
    }
    throw error.with_hint(fmt::format("GRANT SELECT ON {} TO {};",
                                      shape_.oid == 0 ? "..." : shape_.label, connection.role()));
  }
}

std::string Copy::select_list() const {
  std::vector<std::string> items;
  items.reserve(rows_.outputs().size());
  for (const RowBuilder::Output& output : rows_.outputs()) {
    const std::string name = quoted_name(output.server_name);
    // Unlike a cast, concat prints a value as the replication does.
    items.push_back(output.reader.needs_printing()
                        ? fmt::format("CASE num_nulls({0}) WHEN 0 THEN concat({0}) END", name)
                        : name);
  }
  return fmt::to_string(fmt::join(items, ", "));
}

void Copy::start(const std::string& filter) {
  const std::string columns = select_list();
  const std::string clauses = (filter.empty() ? "" : " WHERE " + filter) + order_;
  const bool is_as_stored = shape_.is_plain && clauses.empty() && !columns.empty() &&
                            std::ranges::none_of(rows_.outputs(), &ValueReader::needs_printing,
                                                 &RowBuilder::Output::reader);
  // The server is faster without a query.
  const std::string rows =
      is_as_stored ? fmt::format("{} ({})", shape_.from, columns)
                   : fmt::format("(SELECT {} FROM {}{})", columns, shape_.from, clauses);
  connection_.run(fmt::format("COPY {} TO STDOUT (FORMAT binary)", rows));
}

std::optional<runtime::Event> Copy::poll() {
  const AccountScope scope(portion_.account);
  const size_t most_bytes = portion_.bytes();
  while (connection_.is_copying() && !fault_ &&
         (rows_.size() == 0 || (rows_.size() < most_rows_ && bytes_ < most_bytes))) {
    if (const std::optional<std::string_view> message = connection_.receive()) {
      take_row(*message);
    } else if (connection_.is_copying()) {
      return std::nullopt;
    }
  }
  bytes_ = 0;
  if (const size_t rows = rows_.size(); rows > 0) {
    return runtime::Event{
        .kind = runtime::EventKind::Rows, .batch = rows_.finish(), .origin = origin_of_next(rows)};
  }
  if (!fault_) {
    return std::nullopt;
  }
  return runtime::Event{.kind = runtime::EventKind::Malformed,
                        .fault = *std::exchange(fault_, std::nullopt),
                        .origin = origin_of_next(1)};
}

std::shared_ptr<const runtime::Origin> Copy::origin_of_next(size_t rows) {
  return std::make_shared<CopyOrigin>(shape_.label, std::exchange(rows_given_, rows_given_ + rows));
}

/// A message is one row, or the end. The first has a header in front.
void Copy::take_row(std::string_view message) {
  constexpr size_t kSignatureAndFlags = 15;
  Wire in(message);
  if (!std::exchange(has_header_, true)) {
    in.bytes(kSignatureAndFlags);
    in.bytes(in.number<uint32_t>());
  }
  if (in.rest().empty() || in.number<int16_t>() < 0) {
    return;
  }
  for (RowBuilder::Output& output : rows_.outputs()) {
    const auto size = in.number<int32_t>();
    if (size < 0) {
      output.builder.append_null();
      continue;
    }
    const std::string_view bytes = in.bytes(size);
    if (!output.reader.append_from_copy(bytes, rows_.arena(), output.builder)) {
      fault_ = output.reader.complaint(output.name, bytes, true);
      rows_.truncate(rows_.size());
      return;
    }
  }
  rows_.end_row();
  bytes_ += message.size();
}

std::optional<double> Copy::progress() const {
  if (shape_.estimated_rows <= 0) {
    return std::nullopt;
  }
  return std::min(1.0,
                  static_cast<double>(rows_given_) / static_cast<double>(shape_.estimated_rows));
}

}  // namespace tenon::io::postgres
