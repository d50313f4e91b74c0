#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/error.h"
#include "runtime/events/source.h"

namespace tenon::job {

/// `history_start` and the like, for the kinds of event that carry nothing.
std::string_view signal_name(runtime::EventKind kind);

/// One line of the events file of `tenon replay`.
struct ReplayLine {
  enum class Kind : uint8_t {
    Event,
    Clock,
    Echo,
    Metrics,
    Restart,
    Reloaded,
    Stop,
    Declare,
    Start
  };

  Kind kind = Kind::Event;
  runtime::Place place;

  /// Of an Event or a Declare; the table of a Reloaded.
  std::string stream;
  /// Given where the query reads the stream in two roles.
  std::optional<size_t> port;
  /// All but its batches, its unchanged columns and its arrival.
  runtime::Event event;
  /// The JSON text of a row, or of what an Echo prints.
  std::string json;
  /// Its JSON columns are strings that hold their text.
  bool has_quoted_json = false;
  /// Of a Watermark, as it was written.
  std::string time;
  std::vector<std::string> unchanged;
  /// The JSON text of Event::former, or else empty.
  std::string former;
  /// How long before this line a driving row was read.
  std::optional<int64_t> waited_ms;

  int64_t clock_ms = 0;

  /// Of a Start: see bound::Query::started_at and runtime::WallClock::follow.
  int64_t started_at = 0;
  std::optional<int64_t> clock_zero;
  bool is_clock_fixed = false;
  bool declares_stream = true;
  bool declares_input = false;
  /// Names and types.
  std::vector<std::pair<std::string, std::string>> columns;
  std::vector<std::string> primary_key;

  /// error[input], with the place of this line.
  Error error(std::string_view problem, std::string hint = {}) const;
};

/// The columns as a recording holds them. JSON is text there, so that its spaces and its `null`
/// last.
Schema with_quoted_json(Schema columns);

class ReplayReader {
 public:
  /// `-` is standard input.
  explicit ReplayReader(const std::string& path);
  ReplayReader(const ReplayReader&) = delete;
  ReplayReader& operator=(const ReplayReader&) = delete;
  ~ReplayReader();

  /// Skips empty lines. Nothing at the end of the file.
  std::optional<ReplayLine> next();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tenon::job
