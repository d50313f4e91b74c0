#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/postgres/subscription.h"

/// The messages of the plugin pgoutput that are about tables, in version 1 of its protocol.
namespace tenon::io::postgres::pgoutput {

/// The first byte of a message.
enum class Tag : char {
  Begin = 'B',
  Commit = 'C',
  Relation = 'R',
  Insert = 'I',
  Update = 'U',
  Delete = 'D',
  Truncate = 'T',
};

struct Cell {
  /// A large value that an update did not change is left out.
  enum class State : char { Null = 'n', Unchanged = 'u', Text = 't' };

  State state = State::Null;
  std::string_view text;

  bool operator==(const Cell& other) const = default;
};

/// Of an Insert, an Update or a Delete. A row that it lacks is empty.
struct Change {
  /// Only the columns of the table's identity have their values. An update that changes none of
  /// them may have no old row.
  std::vector<Cell> old_row;
  std::vector<Cell> new_row;
};

/// A Relation lists these for the rows that follow it.
struct Attribute {
  std::string_view name;
  TypeCode type;
  bool is_identity = false;
};

Tag tag_of(std::string_view message);
bool is_about(std::string_view message, uint32_t table);
std::vector<Attribute> parse_relation(std::string_view message);
/// Into `change`, whose memory is used again.
void parse_change(std::string_view message, Change& change);

}  // namespace tenon::io::postgres::pgoutput
