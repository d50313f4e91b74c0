#include <algorithm>

#include "codegen/operators/key_arrays.h"
#include "codegen/operators/probe_writer.h"
#include "codegen/operators/values.h"

namespace tenon::codegen {
namespace {

using runtime::kSlotTaken;
using runtime::ProbeScratch;
using runtime::TableView;

constexpr uint32_t kCacheLine = 64;

/// A hash lookup is a few loops over the frame: hash the keys, match the tags, compare the keys.
/// Each prefetches what the next will read, so the cache misses of many tuples overlap, and none of
/// them branches on whether a key is there.
class HashLookup {
 public:
  HashLookup(KernelWriter& kernel, const ProbeShape& shape)
      : kernel_(kernel),
        builder_(kernel.builder()),
        shape_(shape),
        side_(shape.join.side),
        code_(kernel.scope().layouts[side_].code),
        heads_(kernel.scratch(offsetof(ProbeScratch, heads))),
        hashes_(kernel.scratch(offsetof(ProbeScratch, hashes))) {
    for (const plan::Comparison& comparison : shape.join.keys) {
      keys_.push_back(classify(comparison));
    }
  }

  void write() {
    if (has(Form::Computed)) {
      kernel_.for_each_tuple([&](Val tuple) { compute_keys(tuple); });
    }
    std::ranges::for_each(keys_, [&](Key& key) { line_up(key); });
    kernel_.for_each_tuple([&](Val tuple) { hash_keys(tuple); });
    find_candidates();
    if (std::ranges::any_of(keys_, &Key::is_computed_text)) {
      kernel_.for_each_tuple([&](Val tuple) { prefetch_long_keys(tuple); });
    }
    kernel_.for_each_tuple([&](Val tuple) { compare_keys(tuple); });
  }

 private:
  /// The runtime reads a driving column where it lies.
  enum class Form : uint8_t { Computed, Values, Text };

  struct Key {
    const Expr& expr;
    size_t index;
    bool null_matches;
    Form form;
    size_t column;
    /// Of Text, the hash of each string.
    Val values;
    Val valid;

    bool is_computed_text() const { return form == Form::Computed && expr.type.is_bytes(); }
  };

  Key classify(const plan::Comparison& comparison) {
    const Expr& expr = *comparison.probe;
    const bool null_matches = comparison.op == CompareOp::NotDistinct;
    const std::optional<size_t> column = kernel_.scope().driving_column(expr);
    const Form form = !column || null_matches || shape_.shows_keys() ? Form::Computed
                      : expr.type.is_bytes()                         ? Form::Text
                                                                     : Form::Values;
    const Val array = kernel_.value_array(keys_.size());
    const Val valid = array + offsetof(runtime::ValueArray, valid);
    return {expr, keys_.size(), null_matches, form, column.value_or(0), array, valid};
  }

  bool has(Form form) const { return std::ranges::contains(keys_, form, &Key::form); }

  void compute_keys(Val tuple) {
    for (const Key& key : keys_) {
      if (key.form == Form::Computed) {
        store_element(key.expr.type, key.values, tuple, kernel_.evaluate(key.expr));
      }
    }
  }

  void line_up(Key& key) {
    if (key.form == Form::Values) {
      const KeyArray array = line_up_column(kernel_, key.column, key.expr.type, key.index);
      key.values = array.values;
      key.valid = array.valid;
    } else if (key.form == Form::Text) {
      builder_.call("hash_texts", runtime::hash_texts, kernel_.column_view(key.column),
                    kernel_.row_numbers(0), kernel_.tuple_count(), key.values);
    }
  }

  SqlValue value_of(const Key& key, Val tuple) {
    const Type& type = key.expr.type;
    if (key.form == Form::Values) {
      return {.data = builder_.load_at(kind_of(type.storage()), key.values, tuple)};
    }
    return key.form == Form::Text ? kernel_.evaluate(key.expr)
                                  : load_element(type, key.values, tuple);
  }

  Val bucket_of(Val hash) {
    const Val buckets = kernel_.table_member(side_, Kind::I64, offsetof(TableView, size));
    return kernel_.table_member(side_, Kind::Ptr, offsetof(TableView, slots)) +
           ((((hash >> 32) * buckets) >> 32) * (runtime::kBucketSlots * sizeof(uint32_t)));
  }

  /// How much of a row, and of those that follow it, is worth prefetching.
  uint32_t reach() const {
    const bool has_neighbours = shape_.access.spread == runtime::Spread::Adjacent;
    const uint32_t bytes = std::max(code_.layout.stride, has_neighbours ? kCacheLine + 1 : 0);
    return shape_.outgrows_cache ? bytes : 0;
  }

  void prefetch_row_ahead(Val tuple) {
    const Val row = row_of(builder_.load_at(Kind::I32, heads_, tuple + runtime::kRowsAhead));
    builder_.prefetch(row);
    if (kCacheLine % reach() != 0) {
      builder_.prefetch(row + (reach() - 1));
    }
  }

  void hash_keys(Val tuple) {
    std::vector<TypedValue> values;
    for (const Key& key : keys_) {
      if (key.form == Form::Text) {
        values.push_back({TypeId::BigInt, {builder_.load_at(Kind::I64, key.values, tuple)}});
        continue;
      }
      if (key.form == Form::Values) {
        const size_t width = size_of(key.expr.type.storage());
        builder_.prefetch(key.values + (tuple * width) + (runtime::kFrame * width));
      }
      const SqlValue value = value_of(key, tuple);
      values.push_back({key.expr.type, key.null_matches ? zeroed_if_null(value) : value});
    }
    const Val hash = hash_of(builder_, values);
    builder_.store_at(hashes_, tuple, hash);
    if (shape_.outgrows_cache) {
      builder_.prefetch(bucket_of(hash));
    }
  }

  void find_candidates() {
    builder_.call("find_candidates", runtime::find_candidates, kernel_.table(side_), hashes_,
                  builder_.i32(reach()), kernel_.tuple_count(), heads_);
    for (const Key& key : keys_) {
      if (key.form == Form::Text) {
        builder_.call("compare_texts", runtime::compare_texts, kernel_.table(side_),
                      builder_.i32(code_.layout.fields[code_.key_fields[key.index]].offset),
                      kernel_.column_view(key.column), kernel_.row_numbers(0),
                      kernel_.tuple_count(), heads_);
      } else if (!key.null_matches) {
        builder_.call("drop_null_keys", runtime::drop_null_keys, key.valid, kernel_.tuple_count(),
                      heads_);
      }
    }
  }

  Val row_of(Val candidate) {
    return kernel_.row_address(side_, has(Form::Text) ? candidate & ~kSlotTaken : candidate);
  }

  void prefetch_long_keys(Val tuple) {
    const Val row = row_of(builder_.load_at(Kind::I32, heads_, tuple));
    for (const Key& key : keys_) {
      if (key.is_computed_text()) {
        const SqlValue stored = kernel_.stored_field(side_, code_.key_fields[key.index], row);
        builder_.prefetch(stored.data);
        builder_.prefetch(stored.data + stored.size);
      }
    }
  }

  Val has_keys(Val row, Val tuple, bool with_text) {
    // A stream may index a row whose key is NULL, so that its retraction finds it.
    const bool may_hold_null = kernel_.scope().plan.sides[side_].stream.has_value();
    Val same = builder_.boolean(true);
    for (const Key& key : keys_) {
      const SqlValue stored = kernel_.stored_field(side_, code_.key_fields[key.index], row);
      if (key.null_matches) {
        same = same & same_value(key.expr.type, value_of(key, tuple), stored);
      } else if (with_text || key.form != Form::Text) {
        same = same & same_data(key.expr.type, value_of(key, tuple), stored);
      }
      same = may_hold_null && !key.null_matches ? same & stored.valid : same;
    }
    return same;
  }

  void compare_keys(Val tuple) {
    if (shape_.outgrows_cache && !has(Form::Text)) {
      prefetch_row_ahead(tuple);
    }
    const Val candidate = builder_.load_at(Kind::I32, heads_, tuple);
    // Arithmetic, because a branch on whether there is a candidate would be mispredicted.
    const Val unless_same = has_keys(row_of(candidate), tuple, false).resize(Kind::I32) - 1;
    const Val doubts = has(Form::Text) ? unless_same | kSlotTaken : unless_same;
    builder_.when((candidate & doubts) != 0, [&] { try_all_candidates(tuple); }, Odds::Unlikely);
  }

  void try_all_candidates(Val tuple) {
    const Var row = builder_.variable(builder_.i32(0));
    Label again = builder_.label("candidate");
    Label done = builder_.label("settled");
    builder_.place(again);
    row.set(builder_.call("next_candidate", runtime::next_candidate, kernel_.table(side_),
                          builder_.load_at(Kind::I64, hashes_, tuple), row.get()));
    builder_.jump_if(row.get() == 0, done);
    builder_.jump_if(!has_keys(kernel_.row_address(side_, row.get()), tuple, true), again);
    builder_.place(done);
    builder_.store_at(heads_, tuple, row.get());
  }

  KernelWriter& kernel_;
  Builder& builder_;
  const ProbeShape& shape_;
  size_t side_;
  const runtime::SideCode& code_;
  Val heads_;
  Val hashes_;
  std::vector<Key> keys_;
};

}  // namespace

void write_hash_lookup(KernelWriter& kernel, const ProbeShape& shape) {
  HashLookup(kernel, shape).write();
}

}  // namespace tenon::codegen
