#include <algorithm>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "common/error.h"
#include "common/names.h"
#include "connectors/formats/debezium/debezium.h"
#include "connectors/formats/debezium/provenance.h"
#include "connectors/formats/debezium/row_reader.h"
#include "connectors/formats/messages/change_decoder.h"

namespace tenon::io::debezium {
namespace {

using runtime::Op;

/// An envelope, or a flattened row as the envelope that it came from.
struct ChangeEvent {
  /// Empty for a flattened row that may be an insert or an update.
  std::string op;
  Image before;
  Image after;
  /// Its place in PostgreSQL's log, which the two halves of a change of key share; or empty.
  std::string lsn;
};

class Decoder final : public ChangeDecoder {
 public:
  Decoder(const std::string& relation, const ReadRequest& request, const Settings& settings)
      : ChangeDecoder(request),
        relation_(relation),
        settings_(settings),
        warn_(request.host.warn),
        is_stored_(request.is_stored()),
        rows_(relation, request, settings, json_, cells_),
        markers_(settings.awaits_snapshot) {
    for (size_t column = 0; column < columns_.size(); ++column) {
      if (is_read_[column]) {
        wanted_.push_back(column);
      }
    }
  }

  std::optional<Snapshot> snapshot() const override { return markers_.snapshot(); }
  bool reads_former_keys() const override { return true; }

  std::optional<Rank> rank_of(const Message& message) override {
    try {
      const Unwrapped value = unwrap(message.value.value_or(""));
      return Provenance(value.members, !is_envelope(value.members), json_).rank();
    } catch (const BadMessage&) {
      // It is reported when its turn comes.
      return std::nullopt;
    }
  }

 private:
  /// The last message of a partition, if it was a delete.
  struct Deletion {
    std::optional<std::string> key;
    std::string before;
    std::string lsn;
  };

  void read(const Message& message) override {
    const Unwrapped value = unwrap(message.value.value_or(""));
    if (value.is_null) {
      read_tombstone(message);
      return;
    }
    const auto deleted = deletions_.extract(message.partition);
    ChangeEvent event = is_envelope(value.members) ? open_envelope(value) : unflatten(value);
    if (is_stored_) {
      const Provenance source(value.members, is_flat_ == true, json_);
      markers_.note(source);
      event.lsn = event.op == "d" || deleted ? source.text("lsn") : "";
    }
    const Forms& forms = value_forms_.of(value.schema, columns_, json_);
    const bool is_insert = event.op == "r" || (event.op == "c" && !message.former_key);
    if (!is_insert && settings_.takes_only_inserts) {
      check_is_known(event);
    } else if (event.op == "u") {
      read_update(event, forms);
    } else if (event.op == "d") {
      read_delete(message, event, forms);
    } else if (event.op == "t") {
      add_truncation();
    } else {
      read_insert(message, event, forms, deleted ? &deleted.mapped() : nullptr);
    }
  }

  bool declares(std::string_view name) const {
    return std::ranges::any_of(columns_,
                               [&](const Field& column) { return same_name(column.name, name); });
  }

  /// A table's own columns may have the names of an envelope's members.
  bool is_envelope(const JsonMembers& members) const {
    const auto is_object = [&](std::string_view name) {
      return value_of(members, name).starts_with('{');
    };
    if (is_object("after") || is_object("before") || is_object("source")) {
      return has_member(members, "op") || (is_object("after") && !declares("after"));
    }
    return has_member(members, "op") && !has_primary_key(members) && !declares("op");
  }

  ChangeEvent open_envelope(const Unwrapped& value) {
    if (settings_.refuses_envelopes) {
      throw BadMessage{"the message is a Debezium event, not a row; say format = 'debezium-json'"};
    }
    const auto image = [&](std::string_view name) {
      const std::string_view object = value_of(value.members, name);
      return Image{object, object.empty() ? JsonMembers() : json_.members(object)};
    };
    ChangeEvent event{json_.text(value_of(value.members, "op")), image("before"), image("after")};
    if (event.op.empty()) {
      fail_without_op(value);
    }
    check_op(event.op);
    is_flat_ = false;
    return event;
  }

  ChangeEvent unflatten(const Unwrapped& value) {
    const auto is_declared = [&](const JsonMember& member) { return declares(member.name); };
    if (is_flat_ == false || std::ranges::none_of(value.members, is_declared)) {
      fail_without_op(value);
    }
    is_flat_ = true;
    if (settings_.takes_all_as_inserts) {
      return {.op = "r", .after = {value.text, value.members}};
    }
    const bool is_deleted = json_.text(value_of(value.members, "__deleted")) == "true";
    ChangeEvent event{is_deleted ? "d" : json_.text(value_of(value.members, "__op"))};
    if (!event.op.empty()) {
      check_op(event.op);
    }
    (event.op == "d" ? event.before : event.after) = {value.text, value.members};
    return event;
  }

  [[noreturn]] static void fail_without_op(const Unwrapped& value) {
    throw BadMessage{fmt::format(
        "{} has no \"op\", so it is no Debezium event, and it is no flattened row of this table",
        excerpt(value.text))};
  }

  static void check_op(const std::string& op) {
    if (op.size() != 1 || !std::string_view("rcudt").contains(op)) {
      throw BadMessage{fmt::format("the op {} is none of r, c, u, d and t", excerpt(op))};
    }
  }

  static void check_is_known(const ChangeEvent& event) {
    if (event.op.empty()) {
      throw BadMessage{
          "the flattened row does not say whether it is an insert, as changes = "
          "'inserts' needs; give ExtractNewRecordState add.fields=op"};
    }
  }

  void read_tombstone(const Message& message) {
    const auto deleted = deletions_.find(message.partition);
    if (settings_.takes_only_inserts ||
        (deleted != deletions_.end() && deleted->second.key == message.key)) {
      return;
    }
    // Compaction or flattening may have left it as the only word of a delete.
    if (delete_by_key(message)) {
      markers_.note_change();
    } else if (is_flat_ == true) {
      throw BadMessage{
          "the tombstone deletes a row, but has no key that holds a declared PRIMARY KEY; in a "
          "file, deletes need ExtractNewRecordState's delete.tombstone.handling.mode=rewrite"};
    }
  }

  void read_insert(const Message& message, const ChangeEvent& event, const Forms& forms,
                   const Deletion* deleted) {
    ImageRow row = new_row(event, forms);
    // Only a change of the primary key, which comes as a delete and an insert, leaves values out.
    Row former = row.unavailable.empty() ? Row() : key_row(message.former_key);
    if (!row.unavailable.empty() && former.empty() && event.op == "c" && deleted != nullptr &&
        deleted->lsn == event.lsn) {
      const std::string_view object = cells_.arena().copy(deleted->before);
      former = object.empty()
                   ? key_row(deleted->key)
                   : rows_.read({object, json_.members(object)}, forms, primary_key_).cells;
    }
    add(Op::Insert, std::move(row), former);
  }

  void read_update(const ChangeEvent& event, const Forms& forms) {
    ImageRow after = new_row(event, forms);
    if (primary_key_.empty()) {
      const ImageRow before = old_row(event, forms);
      for (const size_t column : std::exchange(after.unavailable, {})) {
        after.cells[column] = before.cells[column];
      }
      add_row(Op::UpdateBefore, before.cells);
      add_row(Op::UpdateAfter, after.cells);
      return;
    }
    Row former;
    if (has_primary_key(event.before.members)) {
      former = rows_.read(event.before, forms, primary_key_).cells;
      same_key(former, after.cells) ? former.clear() : add_row(Op::UpdateBefore, former);
    }
    add(Op::UpdateAfter, std::move(after), former);
  }

  bool same_key(const Row& left, const Row& right) const {
    return std::ranges::all_of(primary_key_, [&](size_t column) {
      const Type& type = columns_[column].type;
      const auto value = [&](const Cell& cell) { return cell ? Value(type, *cell) : Value(type); };
      return value(left[column]) == value(right[column]);
    });
  }

  void read_delete(const Message& message, const ChangeEvent& event, const Forms& forms) {
    const bool has_key = has_primary_key(event.before.members);
    if (primary_key_.empty()) {
      add_row(Op::Delete, old_row(event, forms).cells);
    } else if (has_key) {
      // The other columns may hold anything: only the replica identity is logged.
      add_row(Op::Delete, rows_.read(event.before, forms, primary_key_).cells);
    } else if (!delete_by_key(message)) {
      throw BadMessage{"the delete has the PRIMARY KEY neither in \"before\" nor in its key"};
    }
    deletions_[message.partition] = {std::optional<std::string>(message.key),
                                     std::string(has_key ? event.before.object : ""), event.lsn};
  }

  /// False if the message's key is not the primary key.
  bool delete_by_key(const Message& message) {
    const Row row = key_row(message.key);
    if (!row.empty()) {
      add_row(Op::Delete, row);
    }
    return !row.empty();
  }

  /// Empty unless `text` holds the primary key.
  Row key_row(std::optional<std::string_view> text) {
    const std::optional<Key> key = key_of(text);
    if (!key) {
      return {};
    }
    const Forms& forms = key_forms_.of(key->schema, columns_, json_);
    const FieldForm bare{.kind = FieldForm::Kind::Plain};
    ImageRow row{Row(columns_.size())};
    for (size_t i = 0; i < primary_key_.size(); ++i) {
      const size_t column = primary_key_[i];
      const bool is_digits = key->is_bare && columns_[column].type.is_integer();
      rows_.read_cell(key->values[i], is_digits ? bare : forms[column], {*text, column}, row);
    }
    return row.cells;
  }

  ImageRow new_row(const ChangeEvent& event, const Forms& forms) {
    if (event.after.members.empty()) {
      throw BadMessage{"the event adds a row, but has no \"after\""};
    }
    ImageRow row = rows_.read(event.after, forms, wanted_);
    rows_.warn_of_absent(event.after, row, wanted_);
    return row;
  }

  ImageRow old_row(const ChangeEvent& event, const Forms& forms) {
    if (event.before.members.empty()) {
      throw BadMessage{
          "the event has no \"before\", so the row that it changes is unknown; declare the "
          "stream's PRIMARY KEY"};
    }
    ImageRow row = rows_.read(event.before, forms, wanted_);
    if (!row.unavailable.empty()) {
      throw BadMessage{left_out(row, "the stream has no PRIMARY KEY by which to find the row")};
    }
    return row;
  }

  void add(Op op, ImageRow row, const Row& former) {
    if (!row.unavailable.empty() && is_stored_ && !primary_key_.empty()) {
      add_partial_row(op, row.cells, std::move(row.unavailable), former);
      return;
    }
    if (!row.unavailable.empty()) {
      const std::string words =
          left_out(row, "no row is stored under a PRIMARY KEY to take it from");
      if (settings_.refuses_unavailable) {
        throw BadMessage{words};
      }
      if (!std::exchange(has_given_null_, true)) {
        warn_(fmt::format("{} has NULL for a value that is unknown: {}", printable(relation_),
                          words));
      }
    }
    add_row(op, row.cells);
  }

  std::string left_out(const ImageRow& row, std::string_view reason) const {
    return fmt::format(
        "column \"{}\": the event leaves its value out, and {}; REPLICA IDENTITY FULL "
        "makes PostgreSQL send it",
        printable(columns_[row.unavailable[0]].name), reason);
  }

  std::string relation_;
  Settings settings_;
  Warn warn_;
  bool is_stored_;
  RowReader rows_;
  SnapshotMarkers markers_;
  std::vector<size_t> wanted_;
  FormCache value_forms_;
  FormCache key_forms_;
  /// Whether the last event came without its envelope.
  std::optional<bool> is_flat_;
  std::map<int32_t, Deletion> deletions_;
  bool has_given_null_ = false;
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
  return std::make_unique<Decoder>(relation, request, settings);
}

}  // namespace tenon::io::debezium
