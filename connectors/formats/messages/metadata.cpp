#include "connectors/formats/messages/metadata.h"

#include <algorithm>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "common/error.h"
#include "common/names.h"
#include "common/nested_encoding.h"
#include "common/text/convert.h"
#include "connectors/bytes/byte_scan.h"
#include "connectors/formats/text/field_parser.h"

namespace tenon::io {
namespace {

/// In the order of kMetadataOptions.
enum class Part : uint8_t { Key, Headers, Timestamp, Partition, Offset };

struct PartColumn {
  Part part;
  size_t place;
  Field field;
};

/// The types that the part can have, unless `type` is one of them.
std::string_view types_instead_of(Part part, const Type& type) {
  switch (part) {
    case Part::Key:
      return type.id != TypeId::Nested ? "" : "BLOB, VARCHAR, JSON or another type without parts";
    case Part::Headers:
      return holds_headers(type) ? "" : "MAP(VARCHAR, VARCHAR) or MAP(VARCHAR, BLOB)";
    case Part::Timestamp:
      return type.is_timestamp() || type.id == TypeId::TimestampNs || type.id == TypeId::BigInt
                 ? ""
                 : "TIMESTAMPTZ, TIMESTAMP, TIMESTAMP_NS or BIGINT";
    case Part::Partition:
      return type.id == TypeId::Integer || type.id == TypeId::BigInt ? "" : "INTEGER or BIGINT";
    default:
      return type.id == TypeId::BigInt ? "" : "BIGINT";
  }
}

std::vector<PartColumn> find_parts(const std::string& relation, const MetadataNames& names,
                                   const Schema& columns) {
  std::vector<PartColumn> parts;
  for (size_t part = 0; part < names.size(); ++part) {
    if (names[part].empty()) {
      continue;
    }
    const auto refusal = [&](std::string_view problem, std::string hint) {
      return Error(ErrorKind::Usage,
                   fmt::format("the {} \"{}\" of {} {}", kMetadataOptions[part],
                               printable(names[part]), printable(relation), problem),
                   {}, std::move(hint));
    };
    const auto field = std::ranges::find_if(
        columns, [&](const Field& each) { return same_name(each.name, names[part]); });
    if (field == columns.end()) {
      throw refusal("is not among its columns", "declare it with them");
    }
    const auto place = static_cast<size_t>(field - columns.begin());
    if (std::ranges::contains(parts, place, &PartColumn::place)) {
      throw refusal("is named by another option too", {});
    }
    const std::string_view types = types_instead_of(static_cast<Part>(part), field->type);
    if (!types.empty()) {
      throw refusal("cannot be " + field->type.name(), fmt::format("declare it as {}", types));
    }
    parts.push_back({static_cast<Part>(part), place, *field});
  }
  return parts;
}

Datum key_cell(const Field& field, std::string_view key, MessageDecoder& format, Arena& arena) {
  if (field.type.id == TypeId::Blob) {
    return Datum::of_bytes(key);
  }
  key = format.key_text(key, arena);
  const std::optional<Datum> value =
      is_utf8(key) ? parse_value(field.type, arena.copy(key), arena) : std::nullopt;
  if (!value) {
    throw BadMessage{fmt::format("column \"{}\": the key {} is no {}; a BLOB takes any key",
                                 printable(field.name), excerpt(key), field.type.name())};
  }
  return *value;
}

/// A name that is repeated keeps its first place, and gets its last value.
Datum headers_cell(const Field& field, std::span<const Header> headers, Arena& arena) {
  const bool wants_text = field.type.nested->children[1].type.id == TypeId::Varchar;
  std::map<std::string_view, size_t> places;
  std::vector<std::optional<Datum>> items;
  for (const auto& [name, value] : headers) {
    if (!is_utf8(name) || (wants_text && value && !is_utf8(*value))) {
      throw BadMessage{fmt::format(
          "column \"{}\": the header {} is not valid UTF-8; MAP(VARCHAR, BLOB) takes any value",
          printable(field.name), excerpt(name))};
    }
    const auto [place, is_new] = places.try_emplace(name, items.size());
    if (is_new) {
      items.insert(items.end(), {Datum::of_bytes(name), std::nullopt});
    }
    items[place->second + 1] = value ? std::optional(Datum::of_bytes(*value)) : std::nullopt;
  }
  return Datum::of_bytes(encode_nested(*field.type.nested, items, arena));
}

Datum timestamp_cell(const Field& field, int64_t milliseconds) {
  const int64_t steps = field.type.id == TypeId::BigInt ? 1 : 1000 * ticks_of(field.type);
  int64_t time = 0;
  if (__builtin_mul_overflow(milliseconds, steps, &time)) {
    throw BadMessage{fmt::format("column \"{}\": the timestamp {} is out of the range of {}",
                                 printable(field.name), milliseconds, field.type.name())};
  }
  return Datum::of(time);
}

std::optional<Datum> part_cell(const PartColumn& column, const Messages& messages, size_t index,
                               MessageDecoder& format, Arena& arena) {
  const Message message = messages[index];
  const Field& field = column.field;
  switch (column.part) {
    case Part::Key:
      return message.key.transform([&](auto key) { return key_cell(field, key, format, arena); });
    case Part::Headers:
      return headers_cell(field, messages.headers_of(index), arena);
    case Part::Timestamp:
      return message.time.transform([&](int64_t time) { return timestamp_cell(field, time); });
    case Part::Partition:
      return field.type.id == TypeId::Integer ? Datum::of(message.partition)
                                              : Datum::of(int64_t{message.partition});
    default:
      return Datum::of(message.offset);
  }
}

Change rows_between(const Change& whole, size_t begin, size_t end) {
  const auto cut = [&]<typename Item>(const std::vector<Item>& all) {
    return all.empty() ? all : std::vector<Item>(all.data() + begin, all.data() + end);
  };
  return {{.kind = runtime::EventKind::Rows,
           .batch = whole.event.batch.slice(begin, end - begin),
           .ops = cut(whole.event.ops)},
          cut(whole.messages)};
}

class MetadataDecoder final : public MessageDecoder {
 public:
  MetadataDecoder(std::string relation, std::vector<PartColumn> parts, const ReadRequest& request,
                  const std::function<std::unique_ptr<MessageDecoder>(const ReadRequest&)>& make)
      : relation_(std::move(relation)),
        parts_(std::move(parts)),
        width_(request.columns.size()),
        retracts_by_value_(request.primary_key.empty() && request.role != Role::Driving) {
    values_ = make(request_for_values(request));
    std::erase_if(parts_, [&](const PartColumn& column) {
      return column.place < request.wanted.size() && !request.wanted[column.place];
    });
  }

  std::vector<Change> decode(const Messages& messages) override {
    std::vector<Change> changes;
    for (Change& change : values_->decode(messages)) {
      if (change.event.kind == runtime::EventKind::Rows) {
        check_retractions(change.event);
        const Faults faults = complete(change, messages);
        add_around(faults, std::move(change), changes);
      } else {
        changes.push_back(std::move(change));
      }
    }
    return changes;
  }

  std::optional<Snapshot> snapshot() const override { return values_->snapshot(); }
  std::optional<Rank> rank_of(const Message& message) override { return values_->rank_of(message); }
  bool reads_former_keys() const override { return values_->reads_former_keys(); }
  bool reads_headers() const override {
    return std::ranges::contains(parts_, Part::Headers, &PartColumn::part);
  }

 private:
  /// By message.
  using Faults = std::map<uint32_t, std::string>;

  /// A column of the primary key stays, since a format of changes must know all of that.
  ReadRequest request_for_values(const ReadRequest& request) {
    ReadRequest own = request;
    own.columns.clear();
    own.wanted.clear();
    own.carried.clear();
    own.watermark_column.reset();
    for (size_t place = 0; place < width_; ++place) {
      const bool is_part = std::ranges::contains(parts_, place, &PartColumn::place);
      if (is_part && !std::ranges::contains(request.primary_key, place)) {
        continue;
      }
      std::ranges::replace(own.primary_key, place, places_.size());
      if (request.watermark_column == place) {
        own.watermark_column = places_.size();
      }
      own.columns.push_back(request.columns[place]);
      own.wanted.push_back(!is_part && (place >= request.wanted.size() || request.wanted[place]));
      if (!request.carried.empty()) {
        own.carried.push_back(request.carried[place]);
      }
      places_.push_back(place);
    }
    return own;
  }

  /// Without a primary key a row is found by its values, and no two messages have the same place.
  void check_retractions(const runtime::Event& event) const {
    const auto retracts = [](runtime::Op op) {
      return op == runtime::Op::Delete || op == runtime::Op::UpdateBefore;
    };
    const auto differs = [](const PartColumn& column) { return column.part != Part::Key; };
    if (retracts_by_value_ && std::ranges::any_of(event.ops, retracts) &&
        std::ranges::any_of(parts_, differs)) {
      throw Error(ErrorKind::Input,
                  fmt::format("{} retracts a row, which cannot be found by its values, since it "
                              "holds the metadata of another message",
                              printable(relation_)),
                  {}, "declare a PRIMARY KEY");
    }
  }

  void spread(Batch& batch) const {
    std::vector<Column> columns(width_);
    for (size_t own = 0; own < batch.columns.size(); ++own) {
      columns[places_[own]] = std::move(batch.columns[own]);
    }
    batch.columns = std::move(columns);
  }

  Faults complete(Change& change, const Messages& messages) {
    runtime::Event& event = change.event;
    spread(event.batch);
    if (event.former.rows > 0) {
      spread(event.former);
    }
    for (size_t& column : event.unchanged_columns) {
      column = places_[column];
    }
    Faults faults;
    for (const PartColumn& column : parts_) {
      ColumnBuilder builder(column.field.type.storage());
      for (const uint32_t message : change.messages) {
        arena_.clear();
        try {
          builder.append_datum(part_cell(column, messages, message, *values_, arena_));
        } catch (BadMessage& bad) {
          builder.append_null();
          faults.try_emplace(message, std::move(bad.fault));
        }
      }
      event.batch.columns[column.place] = builder.finish();
      if (event.former.rows > 0) {
        event.former.columns[column.place] = event.batch.columns[column.place];
      }
    }
    return faults;
  }

  static void add_around(const Faults& faults, Change whole, std::vector<Change>& changes) {
    if (faults.empty()) {
      changes.push_back(std::move(whole));
      return;
    }
    size_t begin = 0;
    const auto add_rows_until = [&](size_t end) {
      if (begin < end) {
        changes.push_back(rows_between(whole, begin, end));
      }
    };
    for (const auto& [message, fault] : faults) {
      const auto rows = std::ranges::equal_range(whole.messages, message);
      add_rows_until(rows.begin() - whole.messages.begin());
      changes.push_back({{.kind = runtime::EventKind::Malformed, .fault = fault}, {message}});
      begin = rows.end() - whole.messages.begin();
    }
    add_rows_until(whole.messages.size());
  }

  std::string relation_;
  std::vector<PartColumn> parts_;
  size_t width_;
  bool retracts_by_value_;
  /// Where each column of `values_` stands among those of the request.
  std::vector<size_t> places_;
  std::unique_ptr<MessageDecoder> values_;
  Arena arena_;
};

}  // namespace

std::unique_ptr<MessageDecoder> with_metadata(
    const std::string& relation, const MetadataNames& names, const ReadRequest& request,
    const std::function<std::unique_ptr<MessageDecoder>(const ReadRequest&)>& make) {
  std::vector<PartColumn> parts = find_parts(relation, names, request.columns);
  return parts.empty()
             ? make(request)
             : std::make_unique<MetadataDecoder>(relation, std::move(parts), request, make);
}

Schema with_metadata_columns(const std::string& relation, const MetadataNames& names,
                             Schema columns) {
  const std::array<Type, kMetadataOptions.size()> types = {
      TypeId::Varchar, map_type(TypeId::Varchar, TypeId::Varchar), TypeId::TimestampTz,
      TypeId::Integer, TypeId::BigInt};
  for (size_t part = 0; part < names.size(); ++part) {
    if (names[part].empty()) {
      continue;
    }
    if (std::ranges::any_of(columns,
                            [&](const Field& each) { return same_name(each.name, names[part]); })) {
      throw Error(ErrorKind::Usage,
                  fmt::format("the {} \"{}\" of {} would hide a column of that name",
                              kMetadataOptions[part], printable(names[part]), printable(relation)),
                  {}, "give it another name");
    }
    columns.push_back({names[part], types[part]});
  }
  return columns;
}

bool holds_headers(const Type& type) {
  if (!is_map(type)) {
    return false;
  }
  const TypeId value = type.nested->children[1].type.id;
  return type.nested->children[0].type.id == TypeId::Varchar &&
         (value == TypeId::Varchar || value == TypeId::Blob);
}

}  // namespace tenon::io
