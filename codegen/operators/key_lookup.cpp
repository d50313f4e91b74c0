#include "codegen/operators/key_arrays.h"
#include "codegen/operators/probe_writer.h"
#include "codegen/operators/values.h"
#include "planner/lookup.h"

namespace tenon::codegen {
namespace {

using runtime::ProbeScratch;
using runtime::TableView;
using runtime::Verdict;

void write_direct_lookup(KernelWriter& kernel, const ProbeShape& shape, Val heads) {
  const Expr& key = *shape.join.keys[0].probe;
  const std::optional<size_t> column = kernel.scope().driving_column(key);
  const bool is_plain = column && runtime::is_signed_word(key.type) && !shape.shows_keys();
  const KeyArray keys = is_plain ? line_up_column(kernel, *column, key.type, 0)
                                 : line_up_widened(kernel, key, 0, offsetof(ProbeScratch, hashes));
  Builder& builder = kernel.builder();
  builder.call("look_up_directly", runtime::look_up_directly, kernel.table(shape.join.side),
               keys.address, builder.i32(is_plain ? size_of(key.type.storage()) : sizeof(int64_t)),
               kernel.tuple_count(), heads);
}

void judge_key(KernelWriter& kernel, const ProbeShape& shape, Val tuple, Val head) {
  const plan::Join& join = shape.join;
  Builder& builder = kernel.builder();
  builder.store_at(kernel.scratch(offsetof(ProbeScratch, verdicts)), tuple,
                   builder.i32(std::to_underlying(Verdict::Untested)));
  for (size_t index = 0; index < join.keys.size(); ++index) {
    if (join.keys[index].op == CompareOp::Equal) {
      const SqlValue key =
          load_element(join.keys[index].probe->type, kernel.value_array(index), tuple);
      judge(kernel, shape, tuple, !key.valid, Verdict::NullKey);
    }
  }
  judge(kernel, shape, tuple, head == 0, Verdict::NoKey);
}

}  // namespace

void write_key_lookup(KernelWriter& kernel, const ProbeShape& shape) {
  Builder& builder = kernel.builder();
  const size_t side = shape.join.side;
  const Val heads = kernel.scratch(offsetof(ProbeScratch, heads));
  if (shape.access.finder == runtime::Finder::Keyless) {
    const Val first = kernel.table_member(side, Kind::I32, offsetof(TableView, first_row));
    kernel.for_each_tuple([&](Val tuple) { builder.store_at(heads, tuple, first); });
  } else if (shape.access.finder == runtime::Finder::Direct) {
    write_direct_lookup(kernel, shape, heads);
  } else {
    write_hash_lookup(kernel, shape);
  }

  if (plan::has_ttl(kernel.scope().plan.sides[side])) {
    kernel.for_each_tuple([&](Val tuple) {
      const Val row = kernel.row_address(side, builder.load_at(Kind::I32, heads, tuple));
      builder.store(row + kernel.scope().layouts[side].code.layout.touched,
                    kernel.table_member(side, Kind::I64, offsetof(TableView, now)));
    });
  }
  if (shape.join.diagnosed) {
    kernel.for_each_tuple([&](Val tuple) {
      judge_key(kernel, shape, tuple, builder.load_at(Kind::I32, heads, tuple));
    });
  }
}

}  // namespace tenon::codegen
