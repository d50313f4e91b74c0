#include "connectors/postgres/pgoutput.h"

#include "connectors/postgres/wire.h"

namespace tenon::io::postgres::pgoutput {
namespace {

constexpr size_t kTagAndTable = 5;

void parse_row(Wire& in, std::vector<Cell>& row) {
  row.resize(in.number<uint16_t>());
  for (Cell& cell : row) {
    cell.state = static_cast<Cell::State>(in.letter());
    if (cell.state == Cell::State::Text) {
      cell.text = in.bytes(in.number<uint32_t>());
    }
  }
}

}  // namespace

Tag tag_of(std::string_view message) {
  return static_cast<Tag>(Wire(message).letter());
}

bool is_about(std::string_view message, uint32_t table) {
  Wire in(message);
  switch (static_cast<Tag>(in.letter())) {
    case Tag::Relation:
    case Tag::Insert:
    case Tag::Update:
    case Tag::Delete:
      return in.number<uint32_t>() == table;
    case Tag::Truncate:
      // The count of tables, and the options.
      in.bytes(5);
      while (!in.rest().empty()) {
        if (in.number<uint32_t>() == table) {
          return true;
        }
      }
      return false;
    default:
      return false;
  }
}

std::vector<Attribute> parse_relation(std::string_view message) {
  Wire in(message);
  in.bytes(kTagAndTable);
  // The schema, the table, and the kind of its identity.
  in.name();
  in.name();
  in.letter();
  std::vector<Attribute> attributes(in.number<uint16_t>());
  for (Attribute& attribute : attributes) {
    attribute.is_identity = (in.letter() & 1) != 0;
    attribute.name = in.name();
    attribute.type.oid = in.number<uint32_t>();
    attribute.type.modifier = in.number<int32_t>();
  }
  return attributes;
}

void parse_change(std::string_view message, Change& change) {
  Wire in(message);
  in.bytes(kTagAndTable);
  change.old_row.clear();
  change.new_row.clear();
  while (!in.rest().empty()) {
    std::vector<Cell>& row = in.letter() == 'N' ? change.new_row : change.old_row;
    parse_row(in, row);
  }
}

}  // namespace tenon::io::postgres::pgoutput
