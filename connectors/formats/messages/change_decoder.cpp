#include "connectors/formats/messages/change_decoder.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "common/invariant.h"
#include "connectors/bytes/byte_scan.h"

namespace tenon::io {

using runtime::EventKind;
using runtime::Op;

ChangeDecoder::ChangeDecoder(const ReadRequest& request)
    : columns_(request.columns),
      primary_key_(request.primary_key),
      is_read_(request.wanted),
      cells_(request.columns) {
  is_read_.resize(columns_.size(), true);
  for (size_t column = 0; column < columns_.size(); ++column) {
    if (is_read_[column]) {
      outputs_.push_back({column, ColumnBuilder(columns_[column].type.storage())});
    }
  }
  for (const size_t column : primary_key_) {
    is_read_[column] = true;
  }
}

std::vector<Change> ChangeDecoder::decode(const Messages& messages) {
  for (message_ = 0; message_ < messages.size(); ++message_) {
    cells_.arena().clear();
    try {
      read(messages[message_]);
    } catch (BadMessage& bad) {
      cut(std::ranges::lower_bound(open_.messages, message_) - open_.messages.begin());
      done_.push_back({{.kind = EventKind::Malformed, .fault = std::move(bad.fault)}, {message_}});
    }
  }
  cut(open_rows());
  return std::exchange(done_, {});
}

void ChangeDecoder::append(const Row& row) {
  invariant(row.size() == columns_.size(), "a row has a cell for each column");
  for (Output& output : outputs_) {
    output.builder.append_datum(row[output.column]);
  }
}

Batch ChangeDecoder::finish_batch(size_t rows) {
  Batch batch{.rows = rows, .columns = std::vector<Column>(columns_.size())};
  for (Output& output : outputs_) {
    batch.columns[output.column] = output.builder.finish();
  }
  return batch;
}

void ChangeDecoder::add_row(Op op, const Row& row) {
  append(row);
  open_.event.ops.push_back(op);
  open_.messages.push_back(message_);
}

void ChangeDecoder::add_partial_row(Op op, const Row& row, std::vector<size_t> unchanged,
                                    const Row& former) {
  cut(open_rows());
  if (!former.empty()) {
    append(former);
    open_.event.former = finish_batch(1);
  }
  add_row(op, row);
  open_.event.unchanged_columns = std::move(unchanged);
  cut(1);
}

void ChangeDecoder::add_truncation() {
  cut(open_rows());
  done_.push_back({{.kind = EventKind::Truncate}, {message_}});
}

void ChangeDecoder::cut(size_t rows) {
  if (open_rows() == 0) {
    return;
  }
  const Batch batch = finish_batch(open_rows());
  Change change = std::exchange(open_, {});
  change.event.kind = EventKind::Rows;
  change.event.batch = batch.slice(0, rows);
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
    return {.members = std::move(members), .text = text};
  }
  const std::string_view payload = value_of(members, "payload");
  if (payload.empty()) {
    return {.is_null = true};
  }
  return {
      .members = json_.members(payload), .schema = value_of(members, "schema"), .text = payload};
}

std::optional<ChangeDecoder::Key> ChangeDecoder::key_of(std::optional<std::string_view> key_text) {
  if (!key_text) {
    return std::nullopt;
  }
  // The arena has the slack that a JsonValue needs.
  const std::string_view text = cells_.arena().copy(*key_text);
  if (!text.starts_with('{')) {
    return primary_key_.size() == 1
               ? std::optional(Key{.values = {bare_key(text)}, .is_bare = true})
               : std::nullopt;
  }
  const Unwrapped object = unwrap(text);
  if (!has_primary_key(object.members)) {
    return std::nullopt;
  }
  Key key{.schema = object.schema};
  for (const size_t column : primary_key_) {
    const std::string_view written = value_of(object.members, columns_[column].name);
    key.values.push_back(cells_.value(written, {text, column}));
  }
  return key;
}

/// A string may hold the text of any type.
JsonValue ChangeDecoder::bare_key(std::string_view key) {
  if (!is_utf8(key)) {
    throw BadMessage{fmt::format("the key {} is not valid UTF-8", excerpt(key))};
  }
  return {JsonValue::Kind::String,
          key.starts_with('"') ? cells_.arena().copy(json_.content(key)) : key};
}

bool ChangeDecoder::has_primary_key(const JsonMembers& members) const {
  return !primary_key_.empty() && std::ranges::none_of(primary_key_, [&](size_t column) {
    return value_of(members, columns_[column].name).empty();
  });
}

}  // namespace tenon::io
