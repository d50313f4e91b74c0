#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/postgres/mailbox.h"
#include "connectors/postgres/pgoutput.h"
#include "connectors/postgres/row_builder.h"
#include "connectors/warnings.h"

namespace tenon::io::postgres {

/// Turns the messages about one table into the letters of one stream, and skips those that it has
/// had before.
class ChangeReader {
 public:
  /// It appends to `letters`. The references must outlive it.
  ChangeReader(size_t stream, Subscription subscription, Position start,
               std::vector<Letter>& letters, Warnings& warnings);

  const Subscription& subscription() const { return subscription_; }
  /// After the changes that it has read.
  Cursor cursor() const { return position_.cursor; }
  std::string position_at(Cursor cursor) const;

  void begin(Lsn commit);
  void read(std::string_view message);
  /// Makes a letter of the rows that it has collected, which are all of one transaction.
  void flush();
  /// Every transaction before `lsn` has been read.
  void pass(Lsn lsn);
  /// Forgets its rows and its place, as a new snapshot needs.
  void start_over();

 private:
  using Row = std::span<const pgoutput::Cell>;

  void read_relation(std::string_view message);
  void check_type(const RowBuilder::Output& output, const TypeCode& type);
  void read_change(pgoutput::Tag tag, std::string_view message);
  void read_update();
  void read_partial_update(std::vector<size_t> unchanged, bool is_rekeyed);
  bool identifies(size_t column) const;
  /// A retraction has only the columns that identify its row.
  void add_row(runtime::Op op, Row row);
  void add_alone(runtime::Event event);
  Letter letter_of(runtime::Event event, std::vector<uint64_t> changes) const;

  size_t stream_;
  Subscription subscription_;
  Position position_;
  std::vector<Letter>& letters_;
  Warnings& warnings_;
  RowBuilder rows_;
  /// For each row, its op and the number of its change.
  std::vector<runtime::Op> ops_;
  std::vector<uint64_t> changes_;
  /// It is read with the first change that is not skipped: older ones may lack a column.
  std::string unread_relation_;
  /// For each output, its place in the rows of the messages.
  std::vector<size_t> places_;
  size_t width_ = 0;
  std::vector<std::string> identity_;
  bool is_identity_checked_ = false;
  /// The change at hand.
  Cursor at_;
  pgoutput::Change change_;
};

}  // namespace tenon::io::postgres
