#include <algorithm>
#include <array>
#include <utility>

#include "common/names.h"
#include "connectors/formats/debezium/debezium.h"
#include "connectors/formats/messages/json_parts.h"

namespace tenon::io::debezium {
namespace {

/// A query that declares one of these means to read the envelope or the flag itself.
constexpr auto kOwnNames = std::to_array<std::string_view>({"before", "after", "__deleted"});
constexpr auto kSigns =
    std::to_array<std::string_view>({R"("payload")", R"("after")", R"("__deleted")",
                                     "__debezium_unavailable_value", "X19kZWJleml1bV91bmF2"});

/// Leaves ordinary rows to a faster decoder, and takes those that bear the signs of Connect.
class ConnectRows final : public MessageDecoder {
 public:
  ConnectRows(std::unique_ptr<MessageDecoder> plain, std::unique_ptr<MessageDecoder> connect,
              bool drives)
      : plain_(std::move(plain)), connect_(std::move(connect)), drives_(drives) {}

  std::vector<Change> decode(const Messages& messages) override {
    if (messages.size() == 0 || !has_sign(messages.values().text())) {
      return plain_->decode(messages);
    }
    std::vector<Change> changes;
    for (uint32_t first = 0; first < messages.size();) {
      const bool is_connects = is_from_connect(messages[first]);
      Messages run;
      while (first + run.size() < messages.size() &&
             (run.size() == 0 || is_from_connect(messages[first + run.size()]) == is_connects)) {
        run.add(messages[first + run.size()]);
      }
      for (Change& change : (is_connects ? connect_ : plain_)->decode(run)) {
        std::ranges::for_each(change.messages, [&](uint32_t& index) { index += first; });
        changes.push_back(std::move(change));
      }
      first += run.size();
    }
    return changes;
  }

  void assume(std::span<const Survey::Found> found) override { plain_->assume(found); }
  bool reads_former_keys() const override { return !drives_; }

 private:
  static bool has_sign(std::string_view text) {
    return std::ranges::any_of(kSigns, [&](std::string_view sign) {
      return memmem(text.data(), text.size(), sign.data(), sign.size()) != nullptr;
    });
  }

  bool is_from_connect(const Message& message) {
    if (!message.value || !has_sign(*message.value)) {
      return false;
    }
    try {
      const JsonMembers members = json_.members(*message.value);
      const auto has = [&](std::string_view name) { return has_member(members, name); };
      return (has("payload") && has("schema") && members.size() == 2) || has("__deleted") ||
             (has("op") && has("after") && (has("before") || has("source"))) ||
             message.value->contains(kSigns[3]) || message.value->contains(kSigns[4]);
    } catch (const BadMessage&) {
      return false;
    }
  }

  std::unique_ptr<MessageDecoder> plain_;
  std::unique_ptr<MessageDecoder> connect_;
  bool drives_;
  JsonParts json_;
};

}  // namespace

std::unique_ptr<MessageDecoder> with_connect_rows(std::unique_ptr<MessageDecoder> plain,
                                                  const std::string& relation,
                                                  const ReadRequest& request) {
  const auto is_own = [](const Field& column) {
    return std::ranges::contains(kOwnNames, lower_ascii(column.name));
  };
  const auto is_of_wrapper = [](const Field& column) {
    return same_name(column.name, "schema") || same_name(column.name, "payload");
  };
  if (std::ranges::any_of(request.columns, is_own) ||
      std::ranges::all_of(request.columns, is_of_wrapper)) {
    return plain;
  }
  const Settings as_json{.base64_decimals = false,
                         .binary = Binary::Text,
                         .refuses_envelopes = true,
                         .takes_all_as_inserts = !request.is_stored()};
  return std::make_unique<ConnectRows>(std::move(plain), make_decoder(relation, request, as_json),
                                       !request.is_stored());
}

}  // namespace tenon::io::debezium
