#include <algorithm>

#include "codegen/operators/probe_writer.h"
#include "codegen/operators/values.h"
#include "planner/lookup.h"

namespace tenon::codegen {
namespace {

using runtime::kBucketSlots;
using runtime::kSlotTaken;
using runtime::ProbeScratch;
using runtime::TableView;
using runtime::Verdict;

constexpr uint32_t kCacheLine = 64;

/// A hash lookup is three loops. Each prefetches for the whole frame what the next will read, so
/// the cache misses of many tuples overlap, and none of them branches on whether a key is there.
class KeyLookup {
 public:
  KeyLookup(KernelWriter& kernel, const ProbeShape& shape)
      : kernel_(kernel),
        builder_(kernel.builder()),
        shape_(shape),
        join_(shape.join),
        code_(kernel.scope().layouts[shape.join.side].code),
        heads_(kernel.scratch(offsetof(ProbeScratch, heads))),
        hashes_(kernel.scratch(offsetof(ProbeScratch, hashes))) {}

  void write() {
    if (shape_.access.finder == runtime::Finder::Keyless) {
      kernel_.for_each_tuple(
          [&](Val tuple) { found(tuple, member(Kind::I32, offsetof(TableView, first_row))); });
    } else if (shape_.access.finder == runtime::Finder::Direct) {
      kernel_.for_each_tuple([&](Val tuple) { look_up_directly(tuple); });
    } else {
      kernel_.for_each_tuple([&](Val tuple) { hash_keys(tuple); });
      kernel_.for_each_tuple([&](Val tuple) { match_tags(tuple); });
      if (std::ranges::any_of(
              join_.keys, [](const plan::Comparison& key) { return key.probe->type.is_bytes(); })) {
        kernel_.for_each_tuple([&](Val tuple) { prefetch_long_keys(tuple); });
      }
      kernel_.for_each_tuple([&](Val tuple) { compare_keys(tuple); });
    }
  }

 private:
  Val member(Kind kind, size_t offset) { return kernel_.table_member(join_.side, kind, offset); }
  Val row_mask() { return member(Kind::I32, offsetof(TableView, row_mask)); }

  Val bucket_of(Val hash) {
    const Val index = ((hash >> 32) * member(Kind::I64, offsetof(TableView, size))) >> 32;
    return member(Kind::Ptr, offsetof(TableView, slots)) +
           (index * (kBucketSlots * sizeof(uint32_t)));
  }

  void look_up_directly(Val tuple) {
    const Type& type = join_.keys[0].probe->type;
    const SqlValue key = kernel_.evaluate(*join_.keys[0].probe);
    if (join_.diagnosed || shape_.max_fan_out) {
      store_element(type, kernel_.value_array(0), tuple, key);
    }
    const Val wide =
        type.is_unsigned() ? key.data.resize(Kind::I64) : key.data.resize_signed(Kind::I64);
    const Val index = wide - member(Kind::I64, offsetof(TableView, least_key));
    const Val size = member(Kind::I64, offsetof(TableView, size));
    const Val slot = builder_.select(key.valid, builder_.select(index < size, index, size), size);
    found(tuple, builder_.load_at(Kind::I32, member(Kind::Ptr, offsetof(TableView, slots)), slot));
  }

  /// Leaves in `heads` a mask of ones, or of zeros for a key that cannot match.
  void hash_keys(Val tuple) {
    std::vector<TypedValue> keys;
    Val can_match = builder_.boolean(true);
    for (const plan::Comparison& key : join_.keys) {
      const SqlValue value = kernel_.evaluate(*key.probe);
      store_element(key.probe->type, kernel_.value_array(keys.size()), tuple, value);
      const bool null_safe = key.op == CompareOp::NotDistinct;
      keys.push_back({key.probe->type, null_safe ? zeroed_if_null(value) : value});
      can_match = null_safe ? can_match : can_match & value.valid;
    }
    const Val hash = hash_of(builder_, keys);
    builder_.store_at(hashes_, tuple, hash);
    builder_.store_at(heads_, tuple, can_match.resize_signed(Kind::I32));
    builder_.prefetch(bucket_of(hash));
  }

  /// Leaves in `heads` the first row whose tag matches. Without one it leaves 0 if the key is
  /// absent, and kSlotTaken if the bucket is full, so that the key may be in the next.
  void match_tags(Val tuple) {
    const Val hash = builder_.load_at(Kind::I64, hashes_, tuple);
    const Val bucket = bucket_of(hash);
    const Val tag = hash.resize(Kind::I32) | kSlotTaken;
    const Val tag_masks =
        builder_.at_entry([&, mask = row_mask()] { return builder_.splat(!mask, kBucketSlots); });
    const Val differences =
        builder_.load_vector(Kind::I32, kBucketSlots, bucket) ^ builder_.splat(tag, kBucketSlots);
    const Val hits = builder_.lane_bits((differences & tag_masks) == 0);

    const Val slot = builder_.load_at(Kind::I32, bucket,
                                      builder_.trailing_zeros(hits | (1U << (kBucketSlots - 1))));
    const Val no_hit = builder_.select(slot == 0, slot, kSlotTaken);
    const Val candidate = builder_.select(hits == 0, no_hit, slot & row_mask()) &
                          builder_.load_at(Kind::I32, heads_, tuple);
    builder_.store_at(heads_, tuple, candidate);

    const Val row = kernel_.row_address(join_.side, candidate & ~kSlotTaken);
    builder_.prefetch(row);
    if (shape_.access.spread == runtime::Spread::Adjacent) {
      builder_.prefetch(row + kCacheLine);
    } else if (kCacheLine % code_.layout.stride != 0) {
      builder_.prefetch(row + (code_.layout.stride - 1));
    }
  }

  void prefetch_long_keys(Val tuple) {
    const Val row =
        kernel_.row_address(join_.side, builder_.load_at(Kind::I32, heads_, tuple) & ~kSlotTaken);
    for (const size_t field : code_.key_fields) {
      if (code_.layout.fields[field].type.is_bytes()) {
        const SqlValue stored = load_field(code_.layout, field, row);
        builder_.prefetch(stored.data);
        builder_.prefetch(stored.data + stored.size);
      }
    }
  }

  void compare_keys(Val tuple) {
    const Var candidate = builder_.variable(builder_.load_at(Kind::I32, heads_, tuple));
    Label again = builder_.label("compare");
    builder_.place(again);
    const Val number = candidate.get() & ~kSlotTaken;
    const Val row = kernel_.row_address(join_.side, number);

    // The miss row's keys are NULL, so under `=` it needs no test of its own.
    const bool all_null_safe = std::ranges::none_of(
        join_.keys, [](const plan::Comparison& key) { return key.op == CompareOp::Equal; });
    Val same = all_null_safe ? number != 0 : builder_.boolean(true);
    for (size_t index = 0; index < join_.keys.size(); ++index) {
      const Type& type = join_.keys[index].probe->type;
      const SqlValue key = load_element(type, kernel_.value_array(index), tuple);
      const SqlValue stored = load_field(code_.layout, code_.key_fields[index], row);
      same = same &
             (join_.keys[index].op == CompareOp::Equal ? stored.valid & same_data(type, key, stored)
                                                       : same_value(type, key, stored));
    }

    const auto try_next = [&] {
      const Val hash = builder_.load_at(Kind::I64, hashes_, tuple);
      candidate.set(builder_.call("next_candidate", runtime::next_candidate,
                                  kernel_.table(join_.side), hash, number));
      builder_.jump(again);
    };
    builder_.when((candidate.get() & (same.resize(Kind::I32) - 1)) != 0, try_next, Odds::Unlikely);
    found(tuple, number);
  }

  void found(Val tuple, Val head) {
    builder_.store_at(heads_, tuple, head);
    if (plan::has_ttl(kernel_.scope().plan.sides[join_.side])) {
      builder_.store(kernel_.row_address(join_.side, head) + code_.layout.touched,
                     member(Kind::I64, offsetof(TableView, now)));
    }
    if (!join_.diagnosed) {
      return;
    }
    builder_.store_at(kernel_.scratch(offsetof(ProbeScratch, verdicts)), tuple,
                      builder_.i32(std::to_underlying(Verdict::Untested)));
    for (size_t index = 0; index < join_.keys.size(); ++index) {
      if (join_.keys[index].op == CompareOp::Equal) {
        const SqlValue key =
            load_element(join_.keys[index].probe->type, kernel_.value_array(index), tuple);
        judge(kernel_, shape_, tuple, !key.valid, Verdict::NullKey);
      }
    }
    judge(kernel_, shape_, tuple, head == 0, Verdict::NoKey);
  }

  KernelWriter& kernel_;
  Builder& builder_;
  const ProbeShape& shape_;
  const plan::Join& join_;
  const runtime::SideCode& code_;
  Val heads_;
  Val hashes_;
};

}  // namespace

void write_key_lookup(KernelWriter& kernel, const ProbeShape& shape) {
  KeyLookup(kernel, shape).write();
}

}  // namespace tenon::codegen
