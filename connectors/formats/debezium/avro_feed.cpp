#include "connectors/formats/debezium/avro_feed.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/names.h"
#include "common/nested_type.h"
#include "connectors/formats/avro/column_types.h"
#include "connectors/formats/avro/json_text.h"
#include "connectors/formats/avro/topic.h"
#include "connectors/formats/debezium/connect_schema.h"

namespace tenon::io::debezium {
namespace {

using avro::Logical;
using avro::Node;

/// PostgreSQL's arrays have at most six dimensions, and a schema's may have no end.
constexpr int kDeepestArray = 8;

/// The record of a row: an envelope's `after`, or all of a key or of a flattened event.
const Node& row_record(const Node& root) {
  const Node& record = root.without_null();
  const avro::Member* after = record.member("after");
  const bool is_envelope = after != nullptr && record.member("op") != nullptr &&
                           after->type->without_null().kind == avro::Kind::Record;
  return is_envelope ? after->type->without_null() : record;
}

/// Converters differ in whether they give Connect's own types their names, or only Avro's.
std::string connect_name_of(const Node& node) {
  const std::string_view unit = node.unit == 1 ? "Nano" : (node.unit == 1'000 ? "Micro" : "");
  switch (node.logical) {
    case Logical::Decimal:
      return "org.apache.kafka.connect.data.Decimal";
    case Logical::Date:
      return "io.debezium.time.Date";
    case Logical::Time:
      return fmt::format("io.debezium.time.{}Time", unit);
    case Logical::Timestamp:
    case Logical::LocalTimestamp:
      return fmt::format("io.debezium.time.{}Timestamp", unit);
    default:
      return node.connect_name.empty() ? node.name : node.connect_name;
  }
}

/// The members of a field's schema that `field_forms` reads.
std::string connect_field(const Node& optional, int depth = 0) {
  const Node& node = optional.without_null();
  const bool is_binary = node.kind == avro::Kind::Bytes || node.kind == avro::Kind::Fixed;
  std::string text = fmt::format(R"("type":"{}")", is_binary ? "bytes" : name_of(node.kind));
  if (const std::string name = connect_name_of(node); !name.empty()) {
    text += fmt::format(R"(,"name":{})", json_quoted(name));
  }
  if (node.logical == Logical::Decimal) {
    text += fmt::format(R"(,"parameters":{{"scale":"{}"}})", node.scale);
  }
  if (node.kind == avro::Kind::Array && depth < kDeepestArray) {
    text += fmt::format(R"(,"items":{{{}}})", connect_field(*node.parts[0], depth + 1));
  }
  return text;
}

/// How the messages of one schema become JSON.
struct Translation {
  const Node* root = nullptr;
  /// All of Connect's wrapper that precedes the payload.
  std::string wrapper_start;
  avro::Completion defaults;
};

/// A row gets the defaults of the fields that only `reader` has, which may be null.
Translation translation_for(const Node& root, const Node* reader) {
  const Node& row = row_record(root);
  Translation translation{.root = &root, .defaults = {.record = &row}};
  std::vector<std::string> fields;
  const auto describe = [&](const avro::Member& member) {
    fields.push_back(
        fmt::format(R"({{"field":{},{}}})", json_quoted(member.name), connect_field(*member.type)));
  };
  std::ranges::for_each(row.members, describe);
  for (const avro::Member& member : (reader != nullptr ? row_record(*reader) : row).members) {
    if (member.fallback && row.member(member.name) == nullptr) {
      describe(member);
      std::string& text = translation.defaults.members;
      text += json_quoted(member.name) + ':';
      avro::Cursor fallback(*member.fallback);
      Arena arena;
      avro::append_json(*member.type, fallback, avro::JsonStyle::Connect, arena, text);
      text += ',';
    }
  }
  translation.wrapper_start =
      fmt::format(R"({{"schema":{{"fields":[{}]}},"payload":)", fmt::join(fields, ","));
  return translation;
}

Type column_type(const Node& optional, int depth = 0) {
  const Node& node = optional.without_null();
  if (const std::optional<TypeId> named = type_of_connect_name(connect_name_of(node))) {
    return *named;
  }
  if (node.kind == avro::Kind::Array && depth < kDeepestArray) {
    return list_type(column_type(*node.parts[0], depth + 1));
  }
  const bool has_parts = !node.parts.empty() || node.kind == avro::Kind::Record;
  return has_parts ? Type(TypeId::Json) : avro::scalar_type(node);
}

class AvroFeed final : public MessageDecoder {
 public:
  AvroFeed(std::unique_ptr<MessageDecoder> json, const avro::RegistrySettings& settings,
           const Host& host)
      : json_(std::move(json)), registry_(settings, host) {}

  std::vector<Change> decode(const Messages& messages) override {
    std::vector<Change> changes;
    Messages run;
    uint32_t first = 0;
    const auto end_run = [&](uint32_t next) {
      for (Change& change : json_->decode(std::exchange(run, {}))) {
        std::ranges::for_each(change.messages, [&](uint32_t& index) { index += first; });
        changes.push_back(std::move(change));
      }
      first = next;
    };
    for (uint32_t index = 0; index < messages.size(); ++index) {
      try {
        run.add(translated(messages[index]));
      } catch (const avro::Damage& damage) {
        end_run(index + 1);
        changes.push_back(
            {{.kind = runtime::EventKind::Malformed, .fault = damage.what()}, {index}});
      }
      if (run.bytes() > kRunBytes) {
        end_run(index + 1);
      }
    }
    end_run(0);
    return changes;
  }

  std::optional<Snapshot> snapshot() const override { return json_->snapshot(); }
  bool reads_former_keys() const override { return json_->reads_former_keys(); }

  std::string_view key_text(std::string_view key, Arena& arena) override {
    return avro::text_of_key(registry_, key, arena);
  }

  std::optional<Rank> rank_of(const Message& message) override {
    try {
      return json_->rank_of(translated({.value = message.value}));
    } catch (const avro::Damage&) {
      // It is reported when its turn comes.
      return std::nullopt;
    }
  }

 private:
  /// JSON is many times as long as the Avro that it stands for.
  static constexpr size_t kRunBytes = size_t{1} << 20;

  /// It is good until the next call. Keys may be in any format.
  Message translated(Message message) {
    if (message.value) {
      message.value = as_json(avro::unframe_value(*message.value), false, value_);
    }
    if (const std::optional<avro::Framed> key = avro::unframe(message.key)) {
      message.key = as_json(*key, true, key_);
    }
    if (const std::optional<avro::Framed> key = avro::unframe(message.former_key)) {
      message.former_key = as_json(*key, true, former_key_);
    }
    return message;
  }

  const Translation& translation_of(int32_t id, bool is_key) {
    auto known = translations_.find({id, is_key});
    if (known == translations_.end()) {
      const Node& root = registry_.schema(id);
      const Node* reader = is_key ? nullptr : registry_.newest(registry_.settings().value_subject);
      known = translations_.emplace(std::pair(id, is_key), translation_for(root, reader)).first;
    }
    return known->second;
  }

  std::string_view as_json(avro::Framed framed, bool is_key, std::string& out) {
    const Translation& writer = translation_of(framed.id, is_key);
    const bool is_wrapped = writer.root->without_null().kind == avro::Kind::Record;
    out = is_wrapped ? std::string_view(writer.wrapper_start) : "";
    arena_.clear();
    avro::Cursor in(framed.data);
    avro::append_json(*writer.root, in, avro::JsonStyle::Connect, arena_, out, writer.defaults);
    in.expect_end();
    out += is_wrapped ? "}" : "";
    return out;
  }

  std::unique_ptr<MessageDecoder> json_;
  avro::Registry registry_;
  std::map<std::pair<int32_t, bool>, Translation> translations_;
  Arena arena_;
  std::string value_;
  std::string key_;
  std::string former_key_;
};

}  // namespace

TopicShape describe_avro_feed(avro::Registry& registry) {
  const Node& root = registry.newest_value();
  const Node& row = row_record(root);
  TopicShape shape;
  for (const avro::Member& member : row.members) {
    // Flattening adds `__deleted`, `__op` and the like.
    if (&row != &root.without_null() || !member.name.starts_with("__")) {
      shape.columns.push_back({member.name, column_type(*member.type)});
    }
  }
  if (const Node* key = registry.newest(registry.settings().key_subject)) {
    for (const avro::Member& member : key->without_null().members) {
      if (!std::ranges::contains(shape.columns, member.name, &Field::name)) {
        return {.columns = std::move(shape.columns)};
      }
      shape.primary_key.push_back(member.name);
    }
  }
  return shape;
}

std::unique_ptr<MessageDecoder> from_avro(std::unique_ptr<MessageDecoder> json,
                                          const avro::RegistrySettings& settings,
                                          const Host& host) {
  return std::make_unique<AvroFeed>(std::move(json), settings, host);
}

}  // namespace tenon::io::debezium
