#include "connectors/formats/json/row_decoder.h"

#include <map>
#include <unordered_map>

#include <fmt/format.h>

#include "common/limits.h"
#include "common/names.h"
#include "connectors/formats/json/flat_reader.h"
#include "connectors/formats/json/json_framers.h"
#include "connectors/formats/text/json_values.h"

namespace tenon::io {
namespace {

std::unique_ptr<Target> plain_target(Schema columns, std::vector<bool> wanted) {
  auto target = std::make_unique<Target>();
  wanted.resize(columns.size(), true);
  target->spellings.resize(columns.size());
  target->columns = std::move(columns);
  target->wanted = std::move(wanted);
  return target;
}

std::vector<JsonOutput> outputs_of(const Target& target) {
  std::vector<JsonOutput> outputs;
  for (size_t i = 0; i < target.columns.size(); ++i) {
    const Type& type = target.columns[i].type;
    if (target.wanted[i]) {
      outputs.push_back(
          {i, FieldParser(type, target, target.spellings[i]), ColumnBuilder(type.storage())});
    }
  }
  return outputs;
}

}  // namespace

class JsonRowDecoder::State {
 public:
  explicit State(std::unique_ptr<Target> target) : State(*target) { owned_ = std::move(target); }

  explicit State(const Target& target)
      : target_(target),
        outputs_(outputs_of(target)),
        is_seen_(outputs_.size()),
        is_loose_(outputs_.size()),
        flat_(target, outputs_) {
    size_t output = 0;
    for (size_t i = 0; i < target.columns.size(); ++i) {
      const KeyRole role{.output = target.wanted[i] ? output++ : KeyRole::kNoOutput};
      const std::string& key = target.keys.empty() ? target.columns[i].name : target.keys[i];
      roles_[key] = role;
      if (!target.inferred) {
        loose_roles_[lower_ascii(key)] = {.output = role.output, .is_loose = true};
      }
    }
    if (const std::string& op = target.options.op_column; !op.empty()) {
      loose_roles_[lower_ascii(op)].is_op = true;
      for (auto& [key, role] : roles_) {
        role.is_op = same_name(key, op);
      }
    }
  }

  std::optional<std::string> append(std::string_view object) {
    std::string fault;
    try {
      read_object(parser_.load(object));
      if (loose_faults_.empty()) {
        end_row();
        return std::nullopt;
      }
      fault = loose_faults_.begin()->second;
    } catch (const simdjson::simdjson_error& error) {
      fault = fmt::format("{} is not a JSON object: {}", excerpt(object),
                          json::words_for(error.error()));
    } catch (const json::BadJson& bad) {
      fault = fmt::format("{} cannot be read as a row: {}", excerpt(object), bad.problem);
    } catch (const json::BadValue& bad) {
      fault = bad.parser.complaint(bad.text, outputs_[reading_].column);
    } catch (const BadOp& bad) {
      fault = bad_op_complaint(target_, bad.text);
    }
    for (JsonOutput& output : outputs_) {
      output.builder.truncate(rows_);
    }
    filled_ = 0;
    loose_faults_.clear();
    return fault;
  }

  Decoded decode(const Chunk& chunk, size_t begin) {
    const RunBounds most(target_, outputs_.size());
    Decoded decoded;
    JsonRecords records(chunk, begin);
    std::optional<RecordSpan> next = records.next();
    while (next && rows_ < most.rows && decoded.faults.size() < most.faults) {
      decoded.records.push_back(*next);
      records.append_next(kBlockRows - 1, decoded.records);
      next = records.next();
      decode_new_records(chunk, decoded);
    }
    decoded.end = next ? next->begin : chunk.size;
    decoded.batch = finish();
    if (!target_.inferred) {
      decoded.absent = absent_columns();
    }
    return decoded;
  }

  void end_row() {
    ++rows_;
    if (std::exchange(filled_, 0) < outputs_.size()) {
      for (JsonOutput& output : outputs_) {
        if (output.builder.size() < rows_) {
          output.builder.append_null();
        }
      }
    }
  }

  Batch finish() {
    Batch batch{.rows = std::exchange(rows_, 0)};
    batch.columns.resize(target_.columns.size());
    for (JsonOutput& output : outputs_) {
      batch.columns[output.column] = output.builder.finish();
    }
    return batch;
  }

  size_t size() const { return rows_; }

 private:
  struct Key {
    /// As it is written, up to its colon.
    std::string token;
    KeyRole role;
  };
  struct BadOp {
    std::string text;
  };

  std::vector<std::string> absent_columns() const {
    std::vector<std::string> names;
    for (size_t i = 0; i < outputs_.size(); ++i) {
      if (!is_seen_[i]) {
        names.push_back(target_.columns[outputs_[i].column].name);
      }
    }
    return names;
  }

  void decode_new_records(const Chunk& chunk, Decoded& decoded) {
    while (rows_ < decoded.records.size()) {
      const auto rest = std::span(decoded.records).subspan(rows_);
      if (const size_t alike = flat_.read(chunk.bytes.data(), rest, rows_, decoded.ops)) {
        rows_ += alike;
        continue;
      }
      const auto [begin, end] = rest.front();
      if (std::optional<std::string> fault = append(chunk.text().substr(begin, end - begin))) {
        decoded.faults.push_back({rows_, std::move(*fault)});
        end_row();
      }
      if (!target_.options.op_column.empty()) {
        decoded.ops.push_back(op_);
      }
    }
  }

  void read_object(std::string_view text) {
    op_ = runtime::Op::Insert;
    flat_.begin_model(text);
    if (!trimmed(text).starts_with('{')) {
      throw json::BadJson{"it is not a JSON object"};
    }
    json::ondemand::document document = parser_.document();
    size_t place = 0;
    for (json::ondemand::field field : document.get_object()) {
      const KeyRole role = role_of(field, place++);
      const std::string_view token = json::token_of(field.value());
      flat_.add_value(token, role);
      if (role.is_op) {
        read_op(token);
      }
      if (role.output == KeyRole::kNoOutput || !takes_value(role)) {
        json::check_value(field.value());
      } else if (role.is_loose) {
        read_loosely(field.value(), token, role.output);
      } else {
        read_output(field.value(), token, role.output);
      }
    }
    json::end_document(document);
    flat_.end_model();
  }

  /// Keys mostly stand where they stood in the object before.
  KeyRole role_of(json::ondemand::field& field, size_t place) {
    const std::string_view token = field.key_raw_json_token();
    if (place < keys_.size() && keys_[place].token == token) [[likely]] {
      return keys_[place].role;
    }
    const KeyRole role = find_role(std::string(field.unescaped_key().value()));
    if (role.output != KeyRole::kNoOutput) {
      is_seen_[role.output] = true;
    }
    if (place < limits::kColumns) {
      keys_.resize(std::max(keys_.size(), place + 1));
      keys_[place] = {std::string(token), role};
    }
    return role;
  }

  KeyRole find_role(const std::string& key) const {
    if (const auto found = roles_.find(key); found != roles_.end()) {
      return found->second;
    }
    if (const auto found = loose_roles_.find(lower_ascii(key)); found != loose_roles_.end()) {
      return found->second;
    }
    json::warn_of_unknown_key(target_, key);
    return {};
  }

  /// Of `id` and `ID` in one object, the column takes the one that is its name.
  bool takes_value(KeyRole role) {
    ColumnBuilder& builder = outputs_[role.output].builder;
    if (builder.size() > rows_) {
      if (is_loose_[role.output] == role.is_loose) {
        throw json::BadJson{
            fmt::format("the key \"{}\" is given twice",
                        printable(target_.columns[outputs_[role.output].column].name))};
      }
      flat_.reject_model();
      if (role.is_loose) {
        return false;
      }
      builder.truncate(rows_);
      --filled_;
      loose_faults_.erase(role.output);
    }
    is_loose_[role.output] = role.is_loose;
    return true;
  }

  void read_op(std::string_view token) {
    const std::optional<runtime::Op> op = op_of_token(token);
    if (!op) {
      throw BadOp{std::string(token[0] == '"' ? token.substr(1, token.size() - 2) : token)};
    }
    op_ = *op;
  }

  void read_output(json::ondemand::value& value, std::string_view token, size_t index) {
    JsonOutput& output = outputs_[index];
    ++filled_;
    if (!append_plain(output, token)) {
      reading_ = index;
      output.builder.append_datum(json::read_value(value, output.parser.type(), target_,
                                                   target_.spellings[output.column], arena_));
      arena_.clear();
    }
  }

  /// A value that does not fit is a fault only if the exact key does not follow.
  void read_loosely(json::ondemand::value& value, std::string_view token, size_t index) {
    try {
      read_output(value, token, index);
    } catch (const json::BadValue& bad) {
      loose_faults_[index] = bad.parser.complaint(bad.text, outputs_[index].column);
      outputs_[index].builder.append_null();
    }
  }

  bool append_plain(JsonOutput& output, std::string_view token) const {
    std::optional<char> mark = '.';
    if (token[0] == '"') {
      if (token.contains('\\') || target_.options.null) {
        return false;
      }
      token = token.substr(1, token.size() - 2);
      if (output.parser.type().id == TypeId::Varchar) {
        output.builder.append_bytes(token);
        return true;
      }
      mark = output.parser.plain_mark();
    } else if (!has_bare_form(output.parser.type())) {
      return false;
    }
    return with_plain_reader(output.parser, mark, [&]<typename Reader>(const Reader& read) {
      typename Reader::Value value{};
      const bool found = read(token, value);
      if (found) {
        output.builder.append(value);
      }
      return found;
    });
  }

  std::unique_ptr<Target> owned_;
  const Target& target_;
  std::vector<JsonOutput> outputs_;
  /// For each output: whether any object had its key, and how the last one spelled it.
  std::vector<bool> is_seen_;
  std::vector<bool> is_loose_;
  std::map<size_t, std::string> loose_faults_;
  /// By the key as it is, and in lower case.
  std::unordered_map<std::string, KeyRole> roles_;
  std::unordered_map<std::string, KeyRole> loose_roles_;
  std::vector<Key> keys_;
  json::Parser parser_;
  FlatReader flat_;
  Arena arena_;
  size_t rows_ = 0;
  /// How many outputs have a value for the row in hand, and which of them is being read.
  size_t filled_ = 0;
  size_t reading_ = 0;
  runtime::Op op_ = runtime::Op::Insert;
};

JsonRowDecoder::JsonRowDecoder(Schema columns, std::vector<bool> wanted)
    : state_(std::make_unique<State>(plain_target(std::move(columns), std::move(wanted)))) {}
JsonRowDecoder::JsonRowDecoder(JsonRowDecoder&& other) noexcept = default;
JsonRowDecoder& JsonRowDecoder::operator=(JsonRowDecoder&& other) noexcept = default;
JsonRowDecoder::~JsonRowDecoder() = default;

std::optional<std::string> JsonRowDecoder::append(std::string_view object) {
  return state_->append(object);
}

Decoded JsonRowDecoder::decode(const Target& target, const Chunk& chunk, size_t begin) {
  return State(target).decode(chunk, begin);
}

size_t JsonRowDecoder::size() const {
  return state_->size();
}

Batch JsonRowDecoder::finish() {
  return state_->finish();
}

}  // namespace tenon::io
