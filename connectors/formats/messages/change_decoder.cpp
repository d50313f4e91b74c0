#include "connectors/formats/messages/change_decoder.h"

#include <algorithm>
#include <utility>

#include "common/names.h"
#include "connectors/bytes/byte_scan.h"

namespace tenon::io {

using runtime::EventKind;
using runtime::Op;

ChangeDecoder::ChangeDecoder(const ReadRequest& request)
    : columns_(request.columns),
      primary_key_(request.primary_key),
      rows_(request.columns, request.wanted) {
  for (const Field& column : columns_) {
    quoted_names_.push_back(json_quoted(column.name));
  }
}

std::vector<Change> ChangeDecoder::decode(const Messages& messages) {
  for (message_ = 0; message_ < messages.size(); ++message_) {
    try {
      read(messages[message_]);
    } catch (BadMessage& bad) {
      cut(std::ranges::lower_bound(open_.messages, message_) - open_.messages.begin());
      done_.push_back({{.kind = EventKind::Malformed, .fault = std::move(bad.fault)}, {message_}});
    }
  }
  cut(rows_.size());
  return std::exchange(done_, {});
}

void ChangeDecoder::add_row(Op op, std::string_view object) {
  if (std::optional<std::string> fault = rows_.append(object)) {
    throw BadMessage{std::move(*fault)};
  }
  open_.event.ops.push_back(op);
  open_.messages.push_back(message_);
}

void ChangeDecoder::add_partial_row(Op op, std::string_view object, std::vector<size_t> unchanged) {
  cut(rows_.size());
  add_row(op, object);
  open_.event.unchanged_columns = std::move(unchanged);
  cut(1);
}

void ChangeDecoder::add_truncation() {
  cut(rows_.size());
  done_.push_back({{.kind = EventKind::Truncate}, {message_}});
}

void ChangeDecoder::cut(size_t rows) {
  if (rows_.size() == 0) {
    return;
  }
  Change change = std::exchange(open_, {});
  change.event.kind = EventKind::Rows;
  change.event.batch = rows_.finish().slice(0, rows);
  change.messages.resize(rows);
  std::vector<Op>& ops = change.event.ops;
  ops.resize(rows);
  if (std::ranges::all_of(ops, [](Op op) { return op == Op::Insert; })) {
    ops.clear();
  }
  if (rows > 0) {
    done_.push_back(std::move(change));
  }
}

ChangeDecoder::Unwrapped ChangeDecoder::unwrap(std::string_view text) {
  if (trimmed(text).empty() || trimmed(text) == "null") {
    return {.is_null = true};
  }
  JsonMembers members = json_.members(text);
  const auto has = [&](std::string_view name) {
    return std::ranges::contains(members, name, &JsonMember::name);
  };
  if (!has("payload") || members.size() != (has("schema") ? 2 : 1)) {
    return {.members = std::move(members)};
  }
  const std::string_view payload = value_of(members, "payload");
  if (payload.empty()) {
    return {.is_null = true};
  }
  return {.members = json_.members(payload), .schema = value_of(members, "schema")};
}

ChangeDecoder::Unwrapped ChangeDecoder::key_of(const Message& message) {
  const std::string_view key = message.key.value_or("");
  if (key.starts_with('{')) {
    return unwrap(key);
  }
  if (!message.key || primary_key_.size() != 1) {
    return {.is_null = true};
  }
  // A string may hold the text of any type.
  bare_key_ = key.starts_with('"') ? std::string(key) : json_quoted(key);
  bare_key_ = '{' + quoted_names_[primary_key_[0]] + ':' + bare_key_ + '}';
  return {.members = json_.members(bare_key_)};
}

bool ChangeDecoder::has_primary_key(const JsonMembers& members) const {
  return !primary_key_.empty() && std::ranges::none_of(primary_key_, [&](size_t column) {
    return value_of(members, columns_[column].name).empty();
  });
}

}  // namespace tenon::io
