#include "connectors/formats/avro/topic.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "common/names.h"
#include "common/text/convert.h"
#include "connectors/formats/avro/column_types.h"
#include "connectors/formats/avro/json_text.h"
#include "connectors/formats/avro/value_reader.h"
#include "connectors/formats/messages/change_decoder.h"

namespace tenon::io::avro {
namespace {

class TopicDecoder final : public ChangeDecoder {
 public:
  TopicDecoder(const RegistrySettings& settings, const ReadRequest& request)
      : ChangeDecoder(request),
        registry_(settings, request.host),
        warn_(request.host.warn),
        is_exact_(request.inferred),
        tombstone_{.from_key = primary_key_},
        was_absent_(columns_.size()) {}

  std::string_view key_text(std::string_view key, Arena& arena) override {
    return text_of_key(registry_, key, arena);
  }

 private:
  /// How to read the messages of one schema of values.
  struct Plan {
    Step value;
    /// The columns that no version of the schema has.
    std::vector<size_t> from_key;
    /// By the id of the key's schema.
    std::map<int32_t, RowPlan> keys;
  };

  void read(const Message& message) override {
    row_.assign(columns_.size(), std::nullopt);
    try {
      message.value ? read_value(message) : read_tombstone(message);
    } catch (const Damage& damage) {
      throw BadMessage{damage.what()};
    }
  }

  void read_value(const Message& message) {
    const Framed value = unframe_value(*message.value);
    Plan& plan = plan_of(value.id);
    read_whole(plan.value, value.data);
    if (!plan.from_key.empty()) {
      read_key(message.key, plan);
    }
    add_row(runtime::Op::Insert, row_);
  }

  void read_tombstone(const Message& message) {
    if (primary_key_.empty()) {
      throw Damage("the message has no value; if that deletes its key, declare a PRIMARY KEY");
    }
    read_key(message.key, tombstone_);
    add_row(runtime::Op::Delete, row_);
  }

  void read_whole(const Step& plan, std::string_view data) {
    Cursor in(data);
    reader_.read_row(plan, in, columns_, row_);
    in.expect_end();
  }

  Plan& plan_of(int32_t id) {
    if (const auto known = plans_.find(id); known != plans_.end()) {
      return known->second;
    }
    const Node& writer = registry_.schema(id);
    if (!seen_ids_.contains(id)) {
      // A new version may have defaults for the messages that old producers still send.
      versions_ = registry_.versions(registry_.settings().value_subject);
      plans_.clear();
      seen_ids_.insert(id);
    }
    return plans_.emplace(id, plan_for(writer)).first->second;
  }

  Plan plan_for(const Node& writer) {
    const Reading reading{
        .columns = columns_,
        .wanted = is_read_,
        .is_exact = is_exact_,
        .find_member = [&](const std::string& name) { return newest_member(name); },
        .lone_column = columns_.size() == 1 ? 0 : column_named(kLoneColumn)};
    RowPlan resolved = resolve(writer, reading);
    Plan plan{.value = std::move(resolved.step)};
    for (const size_t column : resolved.absent) {
      if (const Member* member = reading.find_member(columns_[column].name)) {
        Step& record = record_in(plan.value);
        record.parts.emplace_back(default_step(*member, columns_[column], is_exact_)).place =
            column;
      } else {
        plan.from_key.push_back(column);
      }
    }
    return plan;
  }

  /// A record may stand in a union with null.
  static Step& record_in(Step& plan) {
    return plan.action == Step::Action::Record
               ? plan
               : *std::ranges::find(plan.parts, Step::Action::Record, &Step::action);
  }

  /// Columns outlive the version that they came from, so each has a reader's schema of its own.
  const Member* newest_member(const std::string& name) {
    for (const int64_t version : versions_) {
      const Node& record = registry_.schema(registry_.settings().value_subject, version);
      if (const Member* member = record.without_null().member(name)) {
        return member;
      }
    }
    return nullptr;
  }

  size_t column_named(std::string_view name) const {
    const auto is_it = [&](const Field& column) { return same_name(column.name, name); };
    return std::ranges::find_if(columns_, is_it) - columns_.begin();
  }

  bool is_in_key(size_t column) const { return std::ranges::contains(primary_key_, column); }

  void read_key(std::optional<std::string_view> key, Plan& plan) {
    const std::vector<size_t>* absent = &plan.from_key;
    const bool needs_key = std::ranges::any_of(*absent, [&](size_t at) { return is_in_key(at); });
    const std::optional<Framed> framed = unframe(key);
    if (framed && (needs_key || has_key_schemas())) {
      const RowPlan& known = key_plan(framed->id, plan);
      read_whole(known.step, framed->data);
      absent = &known.absent;
    } else if (needs_key) {
      read_text_key(key);
    }
    for (const size_t column : *absent) {
      if (!row_[column]) {
        note_absent(column);
      }
    }
  }

  /// A key that is a binary number may begin as one of Avro does.
  bool has_key_schemas() {
    if (!has_key_schemas_) {
      has_key_schemas_ = !registry_.versions(registry_.settings().key_subject).empty();
    }
    return *has_key_schemas_;
  }

  const RowPlan& key_plan(int32_t id, Plan& plan) {
    if (const auto known = plan.keys.find(id); known != plan.keys.end()) {
      return known->second;
    }
    Reading reading{.columns = columns_,
                    .wanted = std::vector(columns_.size(), false),
                    .is_exact = is_exact_,
                    .lone_column = primary_key_.size() == 1 ? primary_key_[0] : SIZE_MAX};
    for (const size_t column : plan.from_key) {
      reading.wanted[column] = true;
    }
    return plan.keys.emplace(id, resolve(registry_.schema(id), reading)).first->second;
  }

  void read_text_key(std::optional<std::string_view> text) {
    const std::optional<Key> key = key_of(text);
    for (size_t i = 0; key && i < primary_key_.size(); ++i) {
      const size_t column = primary_key_[i];
      row_[column] = cells_.read(key->values[i], columns_[column].type, {*text, column});
    }
  }

  void note_absent(size_t column) {
    if (is_in_key(column)) {
      throw Damage(fmt::format("neither the value nor the key holds \"{}\" of the PRIMARY KEY",
                               printable(columns_[column].name)));
    }
    if (!was_absent_[column]) {
      was_absent_[column] = true;
      warn_(fmt::format("a message of {} has no column \"{}\", which is NULL in each such row",
                        registry_.settings().owner, printable(columns_[column].name)));
    }
  }

  Registry registry_;
  Warn warn_;
  bool is_exact_;
  /// By the id of the value's schema.
  std::map<int32_t, Plan> plans_;
  std::set<int32_t> seen_ids_;
  /// Those of the subject, when the last of these ids was first seen.
  std::vector<int64_t> versions_;
  Plan tombstone_;
  std::optional<bool> has_key_schemas_;
  std::vector<bool> was_absent_;
  ValueReader reader_{cells_.arena()};
  Row row_;
};

}  // namespace

TopicShape describe_topic(Registry& registry) {
  TopicShape shape{.columns = columns_of(registry.newest_value())};
  const Node* key = registry.newest(registry.settings().key_subject);
  if (key == nullptr || key->without_null().kind != Kind::Record) {
    return shape;
  }
  for (Field& field : columns_of(*key)) {
    const auto is_it = [&](const Field& column) { return same_name(column.name, field.name); };
    if (std::ranges::none_of(shape.columns, is_it)) {
      shape.columns.push_back(std::move(field));
    }
  }
  return shape;
}

std::string_view text_of_key(Registry& registry, std::string_view key, Arena& arena) try {
  const std::optional<Framed> framed = unframe(key);
  if (!framed) {
    return key;
  }
  std::string json;
  Cursor in(framed->data);
  append_json(registry.schema(framed->id), in, JsonStyle::Sql, arena, json);
  in.expect_end();
  return loose_text(arena.copy(json), arena);
} catch (const Damage& damage) {
  throw BadMessage{fmt::format("the key: {}", damage.what())};
}

std::unique_ptr<MessageDecoder> make_decoder(const RegistrySettings& settings,
                                             const ReadRequest& request) {
  return std::make_unique<TopicDecoder>(settings, request);
}

}  // namespace tenon::io::avro
