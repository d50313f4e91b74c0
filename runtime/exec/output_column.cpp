#include "runtime/exec/output_column.h"

#include <algorithm>
#include <utility>

#include "common/text_pool.h"

namespace tenon::runtime {

OutputColumn::OutputColumn(const OutputCode& code, const TableSet& tables, TextForm form,
                           const Column* dictionary)
    : code_(code),
      tables_(tables),
      form_(form),
      dictionary_(dictionary),
      storage_(code.storage),
      can_share_(is_driving()),
      builder_(storage_) {
  choose(storage_ == Storage::Bytes ? Way::Text : Way::Values, storage_);
}

void OutputColumn::choose(Way way, Storage storage, std::shared_ptr<const TextPool> pool) {
  way_ = way;
  pool_ = std::move(pool);
  // A reader may have to expand a dictionary.
  row_bytes_ = std::max(size_of(storage), sizeof(int32_t)) + (pool_ ? pool_->longest : 0);
  if (std::exchange(storage_, storage) != storage) {
    clear();
  }
}

void OutputColumn::begin(const Batch& input) {
  if (code_.is_varchar && is_driving()) {
    choose_for_driving(source_in(input));
  } else if (code_.is_varchar && code_.from == OutputCode::From::Table) {
    choose_for_stored();
  }
}

void OutputColumn::choose_for_driving(const Column& source) {
  can_share_ = source.pool == nullptr || source.pool->form == form_;
  if (source.pool != nullptr && can_share_) {
    choose(Way::Values, source.storage, source.pool);
  } else if (source.pool == nullptr && form_ == TextForm::Views) {
    choose(Way::ViewsOfInput, Storage::Int128);
  } else {
    choose(Way::Text, Storage::Bytes);
  }
}

void OutputColumn::choose_for_stored() {
  if (dictionary_ != nullptr) {
    choose(Way::Codes, Storage::Int32, dictionary_->pool);
  } else if (form_ == TextForm::Views &&
             table().rows().longest_string(field()) <= StringSlot::kInlineBytes) {
    choose(Way::Values, Storage::Int128, std::make_shared<const TextPool>());
  } else {
    choose(Way::Text, Storage::Bytes);
  }
}

size_t OutputColumn::text_at(const Tuples& tuples, uint32_t tuple) const {
  if (is_driving()) {
    const Column& source = source_in(tuples.window.batch());
    const size_t row = tuples.window.begin + tuples.frame.ids[0][tuple];
    return source.pool == nullptr ? source.bytes_at(row).size()
                                  : source.datum_at(row).value_or(Datum{}).bytes().size();
  }
  if (code_.from == OutputCode::From::Computed) {
    return text_in(tuples.computed[code_.index], tuple).size();
  }
  const char* const row = table().rows().at(tuples.frame.ids[code_.side + 1][tuple]);
  return string_in(row + field().offset).size();
}

size_t OutputColumn::most_text(const Tuples& tuples, uint32_t count) const {
  if (code_.from == OutputCode::From::Table) {
    return count * table().rows().longest_string(field());
  }
  size_t bytes = 0;
  if (!is_driving()) {
    for (uint32_t tuple = 0; tuple < count; ++tuple) {
      bytes += text_in(tuples.computed[code_.index], tuple).size();
    }
    return bytes;
  }
  const Column& source = source_in(tuples.window.batch());
  const size_t first = tuples.window.begin + tuples.frame.ids[0][0];
  const size_t last = tuples.window.begin + tuples.frame.ids[0][count - 1];
  if (source.pool == nullptr) {
    return tuples.frame.is_dense() ? source.offsets[last + 1] - source.offsets[first]
                                   : count * longest_text(source, first, last);
  }
  return count * (source.pool->form == TextForm::Views
                      ? longest_view(source, tuples.window.begin, {tuples.frame.ids[0], count})
                      : source.pool->longest);
}

void OutputColumn::append_driving(const Batch& input, DrivingRows& rows, Caching caching) {
  const Column& source = source_in(input);
  if (way_ == Way::Values) {
    gather_driving(builder_, source, rows.begin, rows.ids, caching);
  } else if (way_ == Way::Text) {
    gather_driving_text(builder_, source, rows);
  } else {
    if (pool_ == nullptr) {
      pool_ = std::make_shared<const TextPool>(TextPool{.buffers = {source.values},
                                                        .sizes = {source.offsets[input.rows]},
                                                        .owner = source.owner});
    }
    view_driving_text(builder_, source, rows);
  }
  gather_validity(builder_, source, rows.begin, rows.ids);
}

void OutputColumn::append(const Tuples& tuples, uint32_t count, Caching caching) {
  if (code_.from == OutputCode::From::Computed) {
    append_values(builder_, code_.storage, tuples.computed[code_.index], count);
    return;
  }
  const RowStore& rows = table().rows();
  const std::span ids(tuples.frame.ids[code_.side + 1], count);
  if (way_ == Way::Text) {
    gather_stored_text(builder_, rows, field(), ids);
  } else if (way_ == Way::Codes) {
    gather_stored(builder_, dictionary_->values, sizeof(int32_t), sizeof(int32_t), ids, caching);
  } else {
    gather_stored(builder_, rows.at(0) + field().offset, size_of(storage_), rows.layout().stride,
                  ids, caching);
  }
  if (table().may_hold_null(field())) {
    gather_validity(builder_, rows, field(), ids);
  } else if (code_.may_miss) {
    nullify_misses(builder_, ids);
  }
}

Column OutputColumn::finish() {
  builder_.leave_budget();
  Column column = builder_.finish();
  column.pool = pool_;
  return column;
}

}  // namespace tenon::runtime
