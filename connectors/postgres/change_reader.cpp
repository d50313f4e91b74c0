#include "connectors/postgres/change_reader.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "common/names.h"
#include "runtime/events/ops.h"

namespace tenon::io::postgres {
namespace {

using pgoutput::Cell;
using pgoutput::Tag;
using runtime::Event;
using runtime::EventKind;
using runtime::Op;

/// It becomes a Malformed event.
struct BadChange {
  std::string fault;
};

class ChangeOrigin final : public runtime::Origin {
 public:
  /// The reader's source outlives its events.
  ChangeOrigin(const ChangeReader& reader, Lsn commit, std::vector<uint64_t> changes)
      : reader_(reader), commit_(commit), changes_(std::move(changes)) {}

  runtime::Place place_of(size_t row) const override {
    return {reader_.subscription().shape.label,
            fmt::format("change {} of the commit at {}", changes_[row] + 1, lsn_text(commit_))};
  }

  std::string position_before(size_t row) const override {
    return reader_.position_at(
        {commit_, row < changes_.size() ? changes_[row] : changes_.back() + 1});
  }

 private:
  const ChangeReader& reader_;
  Lsn commit_;
  std::vector<uint64_t> changes_;
};

}  // namespace

ChangeReader::ChangeReader(size_t stream, Subscription subscription, Position start,
                           std::vector<Letter>& letters, Warnings& warnings)
    : stream_(stream),
      subscription_(std::move(subscription)),
      position_(std::move(start)),
      letters_(letters),
      warnings_(warnings),
      rows_(subscription_.shape, subscription_.settings, subscription_.request) {}

std::string ChangeReader::position_at(Cursor cursor) const {
  return Position{position_.slot, position_.stamp, cursor}.encode();
}

void ChangeReader::begin(Lsn commit) {
  at_ = {commit, 0};
}

void ChangeReader::pass(Lsn lsn) {
  position_.cursor = std::max(position_.cursor, Cursor{lsn, 0});
}

void ChangeReader::start_over() {
  rows_.truncate(0);
  ops_.clear();
  changes_.clear();
  position_.cursor = {};
}

void ChangeReader::read(std::string_view message) {
  const Tag tag = pgoutput::tag_of(message);
  if (tag == Tag::Relation) {
    unread_relation_ = message;
    return;
  }
  if (at_ >= position_.cursor &&
      (tag == Tag::Insert || !subscription_.settings.takes_only_inserts)) {
    if (!unread_relation_.empty()) {
      read_relation(std::exchange(unread_relation_, {}));
    }
    try {
      read_change(tag, message);
    } catch (BadChange& bad) {
      const size_t sound = std::ranges::lower_bound(changes_, at_.changes) - changes_.begin();
      rows_.truncate(sound);
      ops_.resize(sound);
      changes_.resize(sound);
      add_alone({.kind = EventKind::Malformed, .fault = std::move(bad.fault)});
    }
  }
  ++at_.changes;
  position_.cursor = std::max(position_.cursor, at_);
}

void ChangeReader::read_relation(std::string_view message) {
  const std::vector<pgoutput::Attribute> attributes = pgoutput::parse_relation(message);
  width_ = attributes.size();
  places_.clear();
  for (const RowBuilder::Output& output : rows_.outputs()) {
    const auto found =
        std::ranges::find(attributes, output.server_name, &pgoutput::Attribute::name);
    if (found == attributes.end()) {
      throw Error(ErrorKind::Input, fmt::format("the changes of {} have no column \"{}\" any more",
                                                subscription_.shape.label, printable(output.name)));
    }
    check_type(output, found->type);
    places_.push_back(found - attributes.begin());
  }
  identity_.clear();
  for (const pgoutput::Attribute& attribute : attributes) {
    if (attribute.is_identity) {
      identity_.emplace_back(attribute.name);
    }
  }
  is_identity_checked_ = false;
}

void ChangeReader::check_type(const RowBuilder::Output& output, const TypeCode& type) {
  if (type == subscription_.published_columns.at(output.server_name)) {
    return;
  }
  const Type& target = output.reader.target();
  if (!output.reader.is_given() && !holds(target, builtin_type(type.oid, type.modifier))) {
    throw changed_type_error(subscription_.shape, output.name, target);
  }
  const std::string column =
      fmt::format("\"{}\" of {}", printable(output.name), subscription_.shape.label);
  warnings_.add("type", column, [&] {
    return fmt::format(
        "the column {} has changed its type; it is still read as {}, and values that the change "
        "rewrote are not sent again",
        column, target.name());
  });
}

void ChangeReader::read_change(Tag tag, std::string_view message) {
  if (tag != Tag::Insert && !subscription_.can_retract()) {
    throw BadChange{
        fmt::format("the query can take only inserts of {}, and this is {}; WITH (changes = "
                    "'inserts') skips it",
                    subscription_.settings.relation,
                    tag == Tag::Update   ? "an update"
                    : tag == Tag::Delete ? "a delete"
                                         : "a truncation")};
  }
  if (tag == Tag::Truncate) {
    add_alone({.kind = EventKind::Truncate});
    return;
  }
  pgoutput::parse_change(message, change_);
  if (tag == Tag::Insert) {
    add_row(Op::Insert, change_.new_row);
    return;
  }
  // Of a partitioned table the server tells the identity, but sends that of the partition.
  if (!std::exchange(is_identity_checked_, true) && subscription_.shape.kind != 'p') {
    subscription_.check_identity(identity_, subscription_.shape.label);
  }
  if (tag == Tag::Delete) {
    add_row(Op::Delete, change_.old_row);
  } else {
    read_update();
  }
}

bool ChangeReader::identifies(size_t column) const {
  const std::vector<size_t>& key = subscription_.request.primary_key;
  return key.empty() || std::ranges::contains(key, column);
}

void ChangeReader::read_update() {
  const Row old_row = change_.old_row;
  std::vector<size_t> unchanged;
  bool is_rekeyed = false;
  for (const auto& [output, place] : std::views::zip(rows_.outputs(), places_)) {
    Cell& cell = change_.new_row.at(place);
    const Cell* old_cell = place < old_row.size() ? &old_row[place] : nullptr;
    if (cell.state == Cell::State::Unchanged && old_cell && old_cell->state == Cell::State::Text) {
      cell = *old_cell;
    }
    if (cell.state == Cell::State::Unchanged) {
      unchanged.push_back(output.column);
    } else if (old_cell != nullptr && identifies(output.column)) {
      is_rekeyed |= cell != *old_cell;
    }
  }
  // Without a primary key every column that is read identifies the row, so none has changed.
  if (!is_rekeyed && subscription_.request.primary_key.empty()) {
    return;
  }
  if (!unchanged.empty()) {
    read_partial_update(std::move(unchanged), is_rekeyed);
    return;
  }
  if (is_rekeyed) {
    add_row(Op::UpdateBefore, old_row);
  }
  add_row(Op::UpdateAfter, change_.new_row);
}

/// The old row goes last, since the new one takes values from it.
void ChangeReader::read_partial_update(std::vector<size_t> unchanged, bool is_rekeyed) {
  flush();
  add_row(Op::UpdateAfter, change_.new_row);
  if (is_rekeyed) {
    add_row(Op::Delete, change_.old_row);
  }
  const Batch rows = rows_.finish();
  ops_.clear();
  changes_.clear();
  letters_.push_back(letter_of({.kind = EventKind::Rows,
                                .batch = rows.slice(0, 1),
                                .ops = {Op::UpdateAfter},
                                .unchanged_columns = std::move(unchanged),
                                .former = is_rekeyed ? rows.slice(1, 1) : Batch{}},
                               {at_.changes}));
  if (is_rekeyed) {
    add_alone({.kind = EventKind::Rows, .batch = rows.slice(1, 1), .ops = {Op::Delete}});
  }
}

void ChangeReader::add_row(Op op, Row row) {
  if (row.size() != width_) {
    throw Error(ErrorKind::Io, fmt::format("PostgreSQL has sent a row that does not fit {}",
                                           subscription_.shape.label));
  }
  for (const auto& [output, place] : std::views::zip(rows_.outputs(), places_)) {
    const Cell& cell = row[place];
    if (cell.state != Cell::State::Text || !(runtime::adds_row(op) || identifies(output.column))) {
      output.builder.append_null();
    } else if (const auto value = output.reader.from_text(cell.text, rows_.arena())) {
      output.builder.append_datum(value);
    } else {
      throw BadChange{output.reader.complaint(output.name, cell.text, false)};
    }
  }
  rows_.end_row();
  ops_.push_back(op);
  changes_.push_back(at_.changes);
}

void ChangeReader::add_alone(Event event) {
  flush();
  letters_.push_back(letter_of(std::move(event), {at_.changes}));
}

void ChangeReader::flush() {
  if (changes_.empty()) {
    return;
  }
  if (std::ranges::all_of(ops_, [](Op op) { return op == Op::Insert; })) {
    ops_.clear();
  }
  letters_.push_back(
      letter_of({.kind = EventKind::Rows, .batch = rows_.finish(), .ops = std::exchange(ops_, {})},
                std::exchange(changes_, {})));
}

Letter ChangeReader::letter_of(Event event, std::vector<uint64_t> changes) const {
  const Cursor before{at_.lsn, changes.front()};
  event.origin = std::make_shared<ChangeOrigin>(*this, at_.lsn, std::move(changes));
  return {stream_, std::move(event), before};
}

}  // namespace tenon::io::postgres
