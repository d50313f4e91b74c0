#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "connectors/portion.h"
#include "connectors/postgres/row_builder.h"

namespace tenon::io::postgres {

/// Begins a transaction that sees an exported snapshot, or one of its own if that is empty.
void begin_reading(Connection& connection, const std::string& snapshot);

/// Whether a table that the transaction has locked was truncated, rewritten or made after its
/// snapshot. It would then look empty.
bool is_snapshot_outrun(Connection& connection);

/// One binary COPY of the columns that a request wants.
class Copy {
 public:
  /// Checks the right to read them, and locks their tables. The connection must outlive it.
  Copy(Connection& connection, const Settings& settings, const ReadRequest& request);

  /// `filter` is a condition in the server's SQL, or empty.
  void start(const std::string& filter = {});
  /// Rows, or a Malformed one; nothing if the server has yet to send them, or it `is_done`.
  std::optional<runtime::Event> poll();
  bool is_done() const { return !connection_.is_copying() && !fault_; }
  std::optional<double> progress() const;

 private:
  std::string select_list() const;
  void take_row(std::string_view message);
  std::shared_ptr<const runtime::Origin> origin_of_next(size_t rows);

  Connection& connection_;
  Shape shape_;
  RowBuilder rows_;
  /// The column of the watermark, so that no row of a history is late.
  std::string order_;
  Portion portion_;
  size_t most_rows_;
  size_t bytes_ = 0;
  uint64_t rows_given_ = 0;
  bool has_header_ = false;
  /// Of the row after those that have been collected.
  std::optional<std::string> fault_;
};

}  // namespace tenon::io::postgres
