// The groups of an open window in a checkpoint. docs/checkpoints.md has the format.

#include "common/held_bytes.h"
#include "runtime/summary/deferred_rows.h"
#include "runtime/summary/grouper.h"

namespace tenon::runtime {

void Grouper::save(CheckpointWriter& writer) const {
  for (size_t begin = 0; begin < table_->size(); begin += kFrame) {
    const size_t end = std::min<size_t>(begin + kFrame, table_->size());
    Workspace passing = workspace_.for_work();
    RecordLog keys(passing);
    keys.append(table_->keys_of(begin, end));
    writer.number(true);
    keys.save(writer);
    for (size_t group = begin; group < end; ++group) {
      save_states(writer, group);
    }
  }
  writer.number(false);
  for (const auto& deferred : deferred_) {
    deferred->save(writer);
  }
}

/// A state is its bytes, with zeros for each HeldBytes, and then what those hold.
void Grouper::save_states(CheckpointWriter& writer, size_t group) const {
  for (const StateCode& state : code_.states) {
    const char* const start = table_->row(group) + state.offset;
    std::string bytes(start, state.bytes);
    std::ranges::for_each(state.held,
                          [&](size_t offset) { store(bytes.data() + offset, HeldBytes()); });
    writer.text(bytes);
    std::ranges::for_each(
        state.held, [&](size_t offset) { writer.text(load<HeldBytes>(start + offset).view()); });
  }
}

void Grouper::restore_states(CheckpointReader& reader, size_t group) {
  for (const StateCode& state : code_.states) {
    char* const start = table_->row(group) + state.offset;
    const std::string bytes = reader.text();
    if (bytes.size() != state.bytes) {
      throw damaged_checkpoint("an aggregate of an open window has another state");
    }
    std::ranges::copy(bytes, start);
    for (const size_t offset : state.held) {
      HeldBytes held;
      held.assign(context_.arena, reader.text());
      store(start + offset, held);
    }
  }
}

void Grouper::restore_keys(const Batch& keys) {
  Batch rows{keys.rows, std::vector<Column>(code_.inputs.size())};
  for (size_t key = 0; key < keys.columns.size(); ++key) {
    rows.columns[code_.keys.columns[key]] = keys.columns[key];
  }
  std::vector<uint64_t> hashes(keys.rows);
  std::vector<uint32_t> groups(keys.rows);
  FoldCall call{.columns = input_.view(rows),
                .groups = groups.data(),
                .count = static_cast<uint32_t>(keys.rows),
                .hashes = hashes.data()};
  table_->find(call, true);
}

void Grouper::restore(CheckpointReader& reader) {
  std::vector<Storage> columns;
  std::ranges::transform(code_.keys.layout.fields, std::back_inserter(columns),
                         [](const RowField& each) { return each.type.storage(); });
  while (reader.number<bool>()) {
    const size_t begin = table_->size();
    Workspace passing = workspace_.for_work();
    RecordLog keys(passing);
    keys.restore(reader, columns);
    RecordLog::Reader saved(keys);
    while (const std::optional<Batch> batch = saved.next_batch(columns)) {
      restore_keys(*batch);
    }
    if (table_->size() != begin + keys.rows()) {
      throw damaged_checkpoint("an open window has a group twice");
    }
    for (size_t group = begin; group < table_->size(); ++group) {
      restore_states(reader, group);
    }
  }
  for (const auto& deferred : deferred_) {
    deferred->restore(reader);
  }
}

}  // namespace tenon::runtime
