#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/column.h"

namespace tenon::runtime {

/// `+I`, `-U`, `+U`, `-D`.
enum class Op : uint8_t { Insert, UpdateBefore, UpdateAfter, Delete };

std::string_view name_of(Op op);
std::optional<Op> parse_op(std::string_view name);

/// Where a row stands in its input.
struct Place {
  /// A path, or a topic.
  std::string source;
  /// As a person would look for it: `line 12`, `row 7`, `partition 0 offset 31`.
  std::string position;
  /// The record as it was read, if it was text.
  std::string raw;
};

/// Knows where the rows of one event came from. It is asked rarely, so it may be slow. While it
/// lives, its source must take it that they have not been joined.
class Origin {
 public:
  virtual ~Origin() = default;
  virtual Place place_of(size_t row) const = 0;
  /// The position from which the source gives `row` next. See Source::position.
  virtual std::string position_before(size_t row) const = 0;
};

enum class EventKind : uint8_t {
  Rows,
  Watermark,
  HistoryStart,
  HistoryEnd,
  Heartbeat,
  End,
  /// Every row of the stream is retracted.
  Truncate,
  /// One record that could not be read; its origin knows it as row 0.
  Malformed,
};

struct Event {
  EventKind kind = EventKind::Heartbeat;
  Batch batch;
  /// One for each row, or none if all are inserts.
  std::vector<Op> ops;
  /// Columns of the event's only row whose value is unknown: they keep the stored value.
  std::vector<size_t> unchanged_columns;
  int64_t watermark = 0;
  /// False for the rows of a source that `sets_own_watermark`.
  bool moves_watermark = true;
  /// What is wrong with a Malformed record, naming the column and the value.
  std::string fault;
  std::shared_ptr<const Origin> origin;

  /// Beside `unchanged_columns`: a row with the primary key that this one had before; or no row.
  Batch former;
  /// When it was read, on the engine's clock, if that was before it is offered.
  std::optional<int64_t> arrived;
  /// The rows that a source which sets its own watermark has found too far ahead of it, in order.
  std::vector<size_t> early_rows;
  /// Of a Watermark: the place of the row that moved it, if that is known.
  std::string cause;
  /// By which `watermark` is too early: 0 to 999.
  int64_t watermark_nanos = 0;

  /// The watermark in steps of which `ticks` make a microsecond. See `ticks_of`.
  int64_t watermark_in(int64_t ticks) const {
    return static_cast<int64_t>(std::clamp<Int128>(
        (Int128{watermark} * ticks) + (watermark_nanos * ticks / 1000), INT64_MIN, INT64_MAX));
  }
};

/// The events of one stream or table. A source that is not polled holds a bounded amount of data.
///
/// Its first event is ready at once: HistoryStart, or Heartbeat if it has no history. A bounded
/// source goes on with rows, HistoryEnd and End. A failure is thrown as an Error.
class Source {
 public:
  virtual ~Source() = default;

  /// The next event, or nothing if the source has none for now. It may wait for a disk, but never
  /// for data that is yet to be written.
  virtual std::optional<Event> poll() = 0;

  /// A descriptor that becomes readable when `poll` has more, or -1 to be asked again soon.
  virtual int wake_descriptor() const { return -1; }

  /// Whether the source takes its watermark from its own Watermark events alone, not from rows.
  virtual bool sets_own_watermark() const { return false; }

  /// The place after every event so far, as opaque bytes from which a later run can resume;
  /// nothing if the source cannot be rewound.
  virtual std::optional<std::string> position() const { return std::nullopt; }

  /// False while no later run could go on from here, as within a snapshot that ends with this one.
  virtual bool can_save() const { return true; }

  /// Says that everything before `position` has safely reached the output.
  virtual void commit(std::string_view /*position*/) {}

  /// The share of the history that has been read, from 0 to 1, if known.
  virtual std::optional<double> progress() const { return std::nullopt; }

  /// Whether it can hold events that `poll` does not give yet, and can find out that it does.
  virtual bool may_lag() const { return false; }
  /// Begins to find out what it holds at this moment.
  virtual void look() {}
  /// Whether it has given all that it held at the last `look`.
  virtual bool has_caught_up() const { return true; }

  /// Whether its events so far are only part of a change, which no driving row may meet.
  virtual bool is_within_transaction() const { return false; }

  /// For a person: what keeps its history from ending, or it from catching up; or else empty.
  virtual std::string hindrance() const { return {}; }
};

/// A source that is another, but for what it overrides.
class SourceAdapter : public Source {
 public:
  explicit SourceAdapter(std::unique_ptr<Source> inner) : inner_(std::move(inner)) {}

  int wake_descriptor() const override { return inner_->wake_descriptor(); }
  bool sets_own_watermark() const override { return inner_->sets_own_watermark(); }
  std::optional<std::string> position() const override { return inner_->position(); }
  bool can_save() const override { return inner_->can_save(); }
  void commit(std::string_view position) override { inner_->commit(position); }
  std::optional<double> progress() const override { return inner_->progress(); }
  bool may_lag() const override { return inner_->may_lag(); }
  void look() override { inner_->look(); }
  bool has_caught_up() const override { return inner_->has_caught_up(); }
  bool is_within_transaction() const override { return inner_->is_within_transaction(); }
  std::string hindrance() const override { return inner_->hindrance(); }

 protected:
  std::unique_ptr<Source> inner_;
};

}  // namespace tenon::runtime
