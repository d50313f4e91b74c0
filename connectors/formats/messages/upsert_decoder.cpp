#include <algorithm>

#include <fmt/format.h>

#include "common/error.h"
#include "common/names.h"
#include "connectors/formats/messages/change_decoder.h"
#include "connectors/formats/messages/formats.h"

namespace tenon::io {
namespace {

using runtime::Op;

class UpsertDecoder final : public ChangeDecoder {
 public:
  explicit UpsertDecoder(const ReadRequest& request) : ChangeDecoder(request) {}

 private:
  void read(const Message& message) override {
    Row row(columns_.size());
    if (message.value.value_or("null") == "null") {
      read_key(message, row);
      add_row(Op::Delete, row);
      return;
    }
    const JsonMembers members = json_.members(*message.value);
    if (has_primary_key(members)) {
      read_whole_row(*message.value, members, row);
    } else {
      read_key(message, row);
      read_other_columns(*message.value, members, row);
    }
    // An insert replaces the row of its primary key, and unlike `+U` it may also drive a query.
    add_row(Op::Insert, row);
  }

  void read_key(const Message& message, Row& row) {
    const std::optional<Key> key = key_of(message.key);
    if (!key) {
      throw BadMessage{message.key ? fmt::format("the key {} does not hold the PRIMARY KEY",
                                                 excerpt(*message.key))
                                   : "the message has no key, nor the PRIMARY KEY in its value"};
    }
    for (size_t i = 0; i < primary_key_.size(); ++i) {
      const size_t column = primary_key_[i];
      row[column] = cells_.read(key->values[i], columns_[column].type, {*message.key, column});
    }
  }

  void read_other_columns(std::string_view object, const JsonMembers& members, Row& row) {
    for (size_t column = 0; column < columns_.size(); ++column) {
      if (!std::ranges::contains(primary_key_, column)) {
        read_member(value_of(members, columns_[column].name), {object, column}, row);
      }
    }
  }

  /// As strict as a record of a JSON file.
  void read_whole_row(std::string_view object, const JsonMembers& members, Row& row) {
    is_given_.assign(columns_.size(), false);
    size_t next = 0;
    for (const JsonMember& member : members) {
      const size_t column = column_named(member.name, next);
      if (column == columns_.size()) {
        cells_.check(member.value, {object});
        continue;
      }
      if (is_read_[column] && is_given_[column]) {
        fail_row(object,
                 fmt::format("the key \"{}\" is given twice", printable(columns_[column].name)));
      }
      is_given_[column] = true;
      read_member(member.value, {object, column}, row);
      next = column + 1;
    }
  }

  void read_member(std::string_view written, CellPlace place, Row& row) {
    if (is_read_[place.column]) {
      row[place.column] =
          cells_.read(cells_.value(written, place), columns_[place.column].type, place);
    } else {
      cells_.check(written, place);
    }
  }

  /// The number of columns if there is none. Members mostly come in the order of the columns.
  size_t column_named(std::string_view name, size_t likely) const {
    const auto is_named = [&](const Field& column) { return same_name(column.name, name); };
    if (likely < columns_.size() && is_named(columns_[likely])) {
      return likely;
    }
    return std::ranges::find_if(columns_, is_named) - columns_.begin();
  }

  std::vector<bool> is_given_;
};

}  // namespace

std::unique_ptr<MessageDecoder> make_upsert_decoder(const std::string& relation,
                                                    const ReadRequest& request) {
  if (request.primary_key.empty()) {
    throw Error(ErrorKind::Usage,
                fmt::format("{} is upsert-json, which needs a PRIMARY KEY", printable(relation)),
                {}, "declare the columns of the messages' keys as its PRIMARY KEY");
  }
  return std::make_unique<UpsertDecoder>(request);
}

}  // namespace tenon::io
