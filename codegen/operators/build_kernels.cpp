#include "codegen/operators/build_kernels.h"

#include <algorithm>

#include "codegen/operators/values.h"

namespace tenon::codegen {
namespace {

using runtime::Call;
using runtime::RowLayout;

/// Writes `pack`. A table's tuple that can never match leaves no row. A stream's always leaves one,
/// as it may still replace or retract another: its own columns, and NULL for all that is computed.
class PackWriter {
 public:
  PackWriter(KernelWriter& kernel, size_t side, std::span<const plan::Step> guards)
      : kernel_(kernel),
        builder_(kernel.builder()),
        side_(kernel.scope().plan.sides[side]),
        fields_(kernel.scope().layouts[side]),
        layout_(fields_.code.layout),
        guards_(guards) {}

  void write() {
    const Var produced = builder_.variable(builder_.i64(0));
    const Var common_flags = builder_.variable(builder_.i64(UINT64_MAX));
    null_keys_ = builder_.variable(builder_.i64(0));
    kernel_.for_each_tuple([&](Val /*tuple*/) {
      row_ =
          kernel_.argument(Kind::Ptr, offsetof(Call, packed)) + (produced.get() * layout_.stride);
      Label keep = builder_.label("keep");
      Label next = builder_.label("next_tuple");
      write_fields(side_.stream ? keep : next);
      builder_.place(keep);
      common_flags.set(common_flags.get() & store_flags());
      produced.set(produced.get() + 1);
      builder_.place(next);
    });
    kernel_.set_result(offsetof(Call, produced), produced.get().resize(Kind::I32));
    kernel_.set_result(offsetof(Call, unmatched), null_keys_.get());
    kernel_.set_result(offsetof(Call, common_flags), common_flags.get());
    kernel_.finish();
  }

 private:
  void write_fields(Label never_matches) {
    const runtime::SideCode& code = fields_.code;
    for (uint32_t byte = 0; byte < layout_.flag_bytes; ++byte) {
      flags_.push_back(builder_.variable(builder_.constant(Kind::I8, 0)));
    }
    written_.resize(layout_.fields.size());
    if (side_.stream) {
      write_stream_columns();
    }
    for (const plan::Step& step : guards_) {
      const plan::Conjunct& guard = std::get<plan::Filter>(step).conjunct;
      if (guard.clause == plan::Clause::Select) {
        kernel_.evaluate(*guard.expr);
      } else {
        builder_.jump_if(!kernel_.holds(*guard.expr), never_matches);
      }
    }

    write_keys(never_matches);
    if (code.order) {
      builder_.jump_if(!write(code.order->time_field), never_matches, Odds::Unlikely);
    }
    if (code.network_field) {
      builder_.jump_if(!write(*code.network_field), never_matches, Odds::Unlikely);
    }
    if (code.bounds) {
      write_bound(code.bounds->low_field, side_.index.bounds->low, never_matches);
      write_bound(code.bounds->high_field, side_.index.bounds->high, never_matches);
    }
    for (size_t field = 0; field < layout_.fields.size(); ++field) {
      write(field);
    }
    set_flag(runtime::kPassed);
  }

  void write_stream_columns() {
    for (const size_t field : fields_.code.column_fields) {
      write(field);
    }
    for (size_t field = 0; field < layout_.fields.size(); ++field) {
      if (written_[field].raw == nullptr) {
        const Type& type = layout_.fields[field].type;
        const Kind kind = type.is_bytes() ? Kind::I128 : kind_of(type.storage());
        builder_.store(row_ + layout_.fields[field].offset, builder_.constant(kind, 0));
      }
    }
  }

  void write_keys(Label never_matches) {
    Val has_null = builder_.boolean(false);
    for (size_t key = 0; key < side_.index.keys.size(); ++key) {
      const Val valid = write(fields_.code.key_fields[key]);
      has_null = side_.index.keys[key].null_matches ? has_null : has_null | !valid;
    }
    const auto skip = [&] {
      null_keys_.set(null_keys_.get() + 1);
      set_flag(runtime::kPassed | runtime::kNullKey);
      builder_.jump(never_matches);
    };
    builder_.when(has_null, skip, Odds::Unlikely);
  }

  /// The index includes both ends, so an exact bound that is strict moves in by one.
  void write_bound(size_t field, const plan::Index::Bound& bound, Label never_matches) {
    const SqlValue value = kernel_.evaluate(*bound.value);
    if (!bound.may_be_open) {
      builder_.jump_if(!value.valid, never_matches, Odds::Unlikely);
    }
    const bool is_low = field == fields_.code.bounds->low_field;
    Val order = order_of(bound.value->type, value);
    if (bound.strict && has_exact_order(bound.value->type)) {
      order = builder_.select(order == (is_low ? INT64_MAX : INT64_MIN), order,
                              order + (is_low ? 1 : -1));
    }
    builder_.store(row_ + layout_.fields[field].offset,
                   builder_.select(value.valid, order, is_low ? INT64_MIN : INT64_MAX));
    set_valid(field, builder_.boolean(true));
  }

  void set_valid(size_t field, Val valid) {
    const uint32_t bit = layout_.fields[field].valid_bit;
    flags_[bit / 8].set(flags_[bit / 8].get() | (valid.resize(Kind::I8) << (bit % 8)));
    written_[field] = valid;
  }

  /// Writes a field unless it is written already, and gives its validity.
  Val write(size_t field) {
    if (written_[field].raw == nullptr) {
      const SqlValue value = kernel_.evaluate(*fields_.values[field]);
      store_field(layout_, field, row_, value);
      set_valid(field, value.valid);
    }
    return written_[field];
  }

  void set_flag(uint8_t flag) { flags_[0].set(flags_[0].get() | flag); }

  /// Gives the first eight bytes.
  Val store_flags() {
    Val word = builder_.i64(0);
    for (uint32_t byte = 0; byte < layout_.flag_bytes; ++byte) {
      builder_.store(row_ + (layout_.flags + byte), flags_[byte].get());
      word = byte < 8 ? word | (flags_[byte].get().resize(Kind::I64) << (8 * byte)) : word;
    }
    return word;
  }

  KernelWriter& kernel_;
  Builder& builder_;
  const plan::Side& side_;
  const SideLayout& fields_;
  const RowLayout& layout_;
  std::span<const plan::Step> guards_;
  Val row_;
  std::vector<Var> flags_;
  std::vector<Val> written_;
  Var null_keys_;
};

void write_hash(Module& module, const std::string& name, const RowLayout& layout,
                const std::vector<size_t>& fields) {
  Builder builder(module, name, Kind::Void, {Kind::Ptr, Kind::Ptr, Kind::I32, Kind::Ptr});
  builder.for_each(builder.i64(0), builder.parameter(2).resize(Kind::I64), [&](Val index) {
    const Val number = builder.load_at(Kind::I32, builder.parameter(1), index).resize(Kind::I64);
    const Val row = builder.parameter(0) + (number * layout.stride);
    std::vector<TypedValue> values;
    values.reserve(fields.size());
    for (const size_t field : fields) {
      values.push_back({layout.fields[field].type, load_field(layout, field, row)});
    }
    builder.store_at(builder.parameter(3), index, hash_of(builder, values));
  });
  builder.ret();
}

void write_same(Module& module, const std::string& name, const RowLayout& layout,
                const std::vector<size_t>& fields) {
  Builder builder(module, name, Kind::Bool, {Kind::Ptr, Kind::Ptr});
  Val same = builder.boolean(true);
  for (const size_t field : fields) {
    same = same & same_value(layout.fields[field].type,
                             load_field(layout, field, builder.parameter(0)),
                             load_field(layout, field, builder.parameter(1)));
  }
  builder.ret(same);
}

void write_earlier(Module& module, const std::string& name, const RowLayout& layout, size_t field) {
  Builder builder(module, name, Kind::Bool, {Kind::Ptr, Kind::Ptr});
  builder.ret(emit_comparison(builder, CompareOp::Less, layout.fields[field].type,
                              load_field(layout, field, builder.parameter(0)),
                              load_field(layout, field, builder.parameter(1))));
}

void write_key_kernels(Unit& unit, const std::string& alias, const RowLayout& layout,
                       const std::vector<size_t>& fields, runtime::KeyKernels& kernels) {
  write_hash(unit.module(), unit.declare("hash", alias, kernels.hash), layout, fields);
  write_same(unit.module(), unit.declare("same", alias, kernels.same), layout, fields);
}

}  // namespace

void write_build_kernels(Unit& unit, const TupleScope& scope, size_t side,
                         std::span<const plan::Step> guards, runtime::SideCode& code) {
  {
    KernelWriter kernel(unit.module(), unit.declare("pack", code.alias, code.pack), scope);
    PackWriter(kernel, side, guards).write();
  }
  const bool is_frozen = !scope.plan.sides[side].is_changing();
  if (!is_frozen || (!code.key_fields.empty() && !code.has_integer_key)) {
    write_key_kernels(unit, "key_" + code.alias, code.layout, code.key_fields, code.key);
  }
  if (const auto& identity = code.identity_fields) {
    write_key_kernels(unit, "row_" + code.alias, code.layout, *identity, code.identity);
  }
  if (code.order &&
      !(is_frozen && runtime::is_signed_word(code.layout.fields[code.order->time_field].type))) {
    write_earlier(unit.module(), unit.declare("earlier", code.alias, code.order->earlier),
                  code.layout, code.order->time_field);
  }
}

}  // namespace tenon::codegen
