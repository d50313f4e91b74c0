#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace tenon::io::postgres {

/// A place in the server's log.
using Lsn = uint64_t;

/// `0/16B3748`
std::string lsn_text(Lsn lsn);
Lsn parse_lsn(std::string_view text);

/// How far one table has been read: all transactions that were committed before `lsn`, and the
/// first `changes` to it of the one that was committed there.
struct Cursor {
  /// 0 until a snapshot has been read to its end.
  Lsn lsn = 0;
  uint64_t changes = 0;

  auto operator<=>(const Cursor& other) const = default;
};

/// The Source::position of a stream.
struct Position {
  /// Empty if it is temporary.
  std::string slot;
  /// See stamp.h.
  std::string stamp;
  Cursor cursor;

  std::string encode() const;
  /// Throws error[checkpoint] for that of another kind of source.
  static Position decode(std::string_view text, std::string_view relation);
};

/// The slot that a position names; empty for a temporary one, and for another kind of source.
std::string slot_in(std::string_view position);

}  // namespace tenon::io::postgres
