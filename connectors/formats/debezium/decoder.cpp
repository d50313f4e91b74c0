#include <algorithm>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "common/error.h"
#include "common/names.h"
#include "connectors/formats/debezium/debezium.h"
#include "connectors/formats/debezium/field_values.h"
#include "connectors/formats/messages/change_decoder.h"

namespace tenon::io::debezium {
namespace {

using runtime::Op;

/// The forms that one schema gives. Nearly every message repeats the schema of the one before.
class FormCache {
 public:
  const std::vector<FieldForm>& of(std::string_view schema, const Schema& columns,
                                   JsonParts& json) {
    if (forms_.empty() || schema != schema_) {
      forms_ = field_forms(schema, columns, json);
      schema_ = schema;
    }
    return forms_;
  }

 private:
  std::string schema_;
  std::vector<FieldForm> forms_;
};

class Decoder final : public ChangeDecoder {
 public:
  Decoder(const ReadRequest& request, const Settings& settings) : ChangeDecoder(request) {
    for (size_t column = 0; column < columns_.size(); ++column) {
      const auto own = settings.column_units.find(lower_ascii(columns_[column].name));
      converters_.push_back({columns_[column],
                             own == settings.column_units.end() ? settings.unit : own->second,
                             settings.base64_decimals});
      if (is_read_[column]) {
        wanted_.push_back(column);
      }
    }
  }

 private:
  using Forms = std::vector<FieldForm>;

  /// The `before` or the `after` of an event.
  struct Image {
    std::string_view object;
    JsonMembers members;
  };

  struct ImageRow {
    Row cells;
    std::vector<size_t> unavailable;
  };

  void read(const Message& message) override {
    const Unwrapped envelope = unwrap(message.value.value_or(""));
    const auto deleted = deleted_keys_.extract(message.partition);
    if (envelope.is_null) {
      // Compaction may have left the tombstone as the only word of a delete.
      if (!deleted || message.key != deleted.mapped()) {
        delete_by_key(message);
      }
      return;
    }
    const Forms& forms = value_forms_.of(envelope.schema, columns_, json_);
    const std::string op = json_.text(value_of(envelope.members, "op"));
    if (op == "r" || op == "c") {
      add(Op::Insert, new_row(envelope, forms));
    } else if (op == "u") {
      read_update(envelope, forms);
    } else if (op == "d") {
      read_delete(message, envelope, forms);
    } else if (op == "t") {
      add_truncation();
    } else if (op.empty()) {
      throw BadMessage{fmt::format(
          "{} has no \"op\", so it is no Debezium event; flattened rows are json or upsert-json",
          excerpt(*message.value))};
    } else {
      throw BadMessage{fmt::format("the op {} is none of r, c, u, d and t", excerpt(op))};
    }
  }

  void read_update(const Unwrapped& envelope, const Forms& forms) {
    const Image before = image(envelope, "before");
    if (primary_key_.empty()) {
      add(Op::UpdateBefore, old_row(before, forms));
      add(Op::UpdateAfter, new_row(envelope, forms));
      return;
    }
    ImageRow after = new_row(envelope, forms);
    if (has_primary_key(before.members)) {
      const Row old_key = row_of(before, forms, primary_key_).cells;
      if (!same_key(old_key, after.cells)) {
        if (!after.unavailable.empty()) {
          fail_unavailable(after, "the row's PRIMARY KEY has changed");
        }
        add_row(Op::UpdateBefore, old_key);
      }
    }
    add(Op::UpdateAfter, std::move(after));
  }

  bool same_key(const Row& left, const Row& right) const {
    return std::ranges::all_of(primary_key_, [&](size_t column) {
      const Type& type = columns_[column].type;
      const auto value = [&](const Cell& cell) { return cell ? Value(type, *cell) : Value(type); };
      return value(left[column]) == value(right[column]);
    });
  }

  void read_delete(const Message& message, const Unwrapped& envelope, const Forms& forms) {
    const Image before = image(envelope, "before");
    if (primary_key_.empty()) {
      add(Op::Delete, old_row(before, forms));
    } else if (has_primary_key(before.members)) {
      // The other columns may hold anything: only the replica identity is logged.
      add_row(Op::Delete, row_of(before, forms, primary_key_).cells);
    } else if (!delete_by_key(message)) {
      throw BadMessage{"the delete has the PRIMARY KEY neither in \"before\" nor in its key"};
    }
    if (message.key) {
      deleted_keys_[message.partition] = *message.key;
    }
  }

  /// False if the message's key is not the primary key.
  bool delete_by_key(const Message& message) {
    const std::optional<Key> key = key_of(message);
    if (!key) {
      return false;
    }
    const Forms& forms = key_forms_.of(key->schema, columns_, json_);
    ImageRow row{Row(columns_.size())};
    for (size_t i = 0; i < primary_key_.size(); ++i) {
      read_cell(key->values[i], forms, {*message.key, primary_key_[i]}, row);
    }
    add_row(Op::Delete, row.cells);
    return true;
  }

  Image image(const Unwrapped& envelope, std::string_view name) {
    const std::string_view object = value_of(envelope.members, name);
    return {object, object.empty() ? JsonMembers() : json_.members(object)};
  }

  ImageRow new_row(const Unwrapped& envelope, const Forms& forms) {
    const Image after = image(envelope, "after");
    if (after.members.empty()) {
      throw BadMessage{"the event adds a row, but has no \"after\""};
    }
    return row_of(after, forms, wanted_);
  }

  ImageRow old_row(const Image& before, const Forms& forms) {
    if (before.members.empty()) {
      throw BadMessage{
          "the event has no \"before\", so the row that it changes is unknown; declare the "
          "stream's PRIMARY KEY"};
    }
    return row_of(before, forms, wanted_);
  }

  ImageRow row_of(const Image& source, const Forms& forms, const std::vector<size_t>& columns) {
    ImageRow row{Row(columns_.size())};
    for (const size_t column : columns) {
      const CellPlace place{source.object, column};
      const std::string_view written = value_of(source.members, columns_[column].name);
      read_cell(cells_.value(written, place), forms, place, row);
    }
    return row;
  }

  void read_cell(JsonValue value, const Forms& forms, CellPlace place, ImageRow& row) {
    const size_t column = place.column;
    if (is_unavailable(value)) {
      row.unavailable.push_back(column);
    } else {
      row.cells[column] = converters_[column].convert(value, forms[column], place, json_, cells_);
    }
  }

  void add(Op op, ImageRow row) {
    if (row.unavailable.empty()) {
      add_row(op, row.cells);
    } else if (primary_key_.empty()) {
      fail_unavailable(row, "the stream has no PRIMARY KEY by which to find the stored one");
    } else {
      add_partial_row(op, row.cells, std::move(row.unavailable));
    }
  }

  [[noreturn]] void fail_unavailable(const ImageRow& row, std::string_view reason) const {
    throw BadMessage{
        fmt::format("column \"{}\": the event leaves its value out, and {}; REPLICA IDENTITY FULL "
                    "makes PostgreSQL send it",
                    printable(columns_[row.unavailable[0]].name), reason)};
  }

  std::vector<FieldConverter> converters_;
  std::vector<size_t> wanted_;
  FormCache value_forms_;
  FormCache key_forms_;
  /// For each partition whose last message was a delete, the key of that message.
  std::map<int32_t, std::string> deleted_keys_;
};

}  // namespace

std::unique_ptr<MessageDecoder> make_decoder(const std::string& relation,
                                             const ReadRequest& request, const Settings& settings) {
  std::vector<std::string> names;
  names.reserve(request.columns.size());
  for (const Field& column : request.columns) {
    names.push_back(lower_ascii(column.name));
  }
  for (const auto& [name, unit] : settings.column_units) {
    if (!std::ranges::contains(names, name)) {
      throw Error(ErrorKind::Usage,
                  fmt::format("option timestamp_unit.{} names no column of {}", printable(name),
                              printable(relation)),
                  {}, suggest_name(name, names));
    }
  }
  return std::make_unique<Decoder>(request, settings);
}

}  // namespace tenon::io::debezium
