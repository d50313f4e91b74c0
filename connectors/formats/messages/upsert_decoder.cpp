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
    if (message.value.value_or("null") == "null") {
      add_row(Op::Delete, with_key_of(message, {}));
      return;
    }
    // An insert replaces the row of its primary key, and unlike `+U` it may also drive a query.
    const JsonMembers members = json_.members(*message.value);
    if (has_primary_key(members)) {
      add_row(Op::Insert, *message.value);
    } else {
      add_row(Op::Insert, with_key_of(message, members));
    }
  }

  /// An object of the message's key and the other columns among `members`.
  std::string with_key_of(const Message& message, const JsonMembers& members) {
    const Unwrapped key = key_of(message);
    if (!has_primary_key(key.members)) {
      throw BadMessage{message.key ? fmt::format("the key {} does not hold the PRIMARY KEY",
                                                 excerpt(*message.key))
                                   : "the message has no key, nor the PRIMARY KEY in its value"};
    }
    std::string object = "{";
    for (size_t column = 0; column < columns_.size(); ++column) {
      const JsonMembers& from = std::ranges::contains(primary_key_, column) ? key.members : members;
      if (const std::string_view value = value_of(from, columns_[column].name); !value.empty()) {
        add_member(object, quoted_names_[column], value);
      }
    }
    return object + '}';
  }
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
