#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "codegen/expr/emitter.h"
#include "codegen/ir/module.h"
#include "codegen/jit/jit.h"
#include "codegen/operators/hoisted_loads.h"
#include "codegen/operators/side_layout.h"
#include "common/processor.h"
#include "planner/conjuncts.h"

namespace tenon::codegen {

/// A module, and the pointers that are to get its functions.
class Unit {
 public:
  explicit Unit(const bound::Query& query)
      : module_(query.settings.cpu.empty() ? processor_level() : query.settings.cpu,
                ScriptMemory(query.settings.memory_limit, query.bytes)) {}

  Module& module() { return module_; }

  /// Gives a name for a new function. `target` must stay where it is until `link`.
  template <typename Function>
  std::string declare(std::string_view job, const std::string& alias, Function& target) {
    std::string name = unique_name(job, alias);
    bindings_.emplace_back(
        [name, &target](const Code& code) { target = code.find<Function>(name); });
    return name;
  }

  /// Compiles the module and sets the pointers. Null if there is no function.
  std::shared_ptr<const Code> link(Tiering tiering);

 private:
  std::string unique_name(std::string_view job, const std::string& alias);

  Module module_;
  std::vector<std::function<void(const Code&)>> bindings_;
  std::map<std::string, int> uses_;
};

/// Where the columns of a pipeline's tuples are.
class TupleScope {
 public:
  struct Place {
    /// Nothing for a column of the batch. The Unnest steps count as sides after the plan's own.
    std::optional<size_t> side;
    /// The column, the side's field, or the entry of the step's Call::items.
    size_t index = 0;
  };

  TupleScope(const plan::Plan& plan, const std::vector<SideLayout>& layouts,
             const plan::Pipeline& pipeline);

  /// `expr` itself, unless it is a column that stands for another expression.
  const Expr& resolve(const Expr& expr) const;
  Place place_of(ColumnId column) const { return places_.at(column); }
  /// The column of the batch, if `expr` is no more than that, and it is in tenon's own layout.
  std::optional<size_t> driving_column(const Expr& expr) const;
  bool is_item(const Place& place) const { return place.side >= layouts.size(); }
  /// How many sides there are, in the sense of Place.
  size_t count_slots() const { return layouts.size() + unnests_; }
  /// Marks each side that `expr` reads.
  void add_sides_read(const Expr& expr, std::vector<bool>& sides) const;

  const plan::Plan& plan;
  const std::vector<SideLayout>& layouts;
  const plan::Source& source;

 private:
  std::map<ColumnId, Place> places_;
  const ColumnMap& definitions_;
  size_t unnests_ = 0;
};

/// Writes one runtime::Kernel, as loops over the tuples of a frame.
class KernelWriter {
 public:
  KernelWriter(Module& module, const std::string& name, const TupleScope& scope);

  Builder& builder() { return builder_; }
  const TupleScope& scope() const { return scope_; }

  /// A member of the Call, or of a side's TableView, as it is when the kernel starts.
  Val argument(Kind kind, size_t offset);
  Val table(size_t side);
  Val table_member(size_t side, Kind kind, size_t offset);
  void set_result(size_t offset, Val value);
  /// A member of the ProbeScratch; one of Call::values.
  Val scratch(size_t offset);
  Val value_array(size_t index);

  Val row_address(size_t side, Val row);
  /// A field of the side's row at that address.
  SqlValue stored_field(size_t side, size_t field, Val address);
  /// The address of a ColumnView; an entry of Call::ids; how many tuples are before the first stop.
  Val column_view(size_t column);
  Val row_numbers(size_t slot);
  Val tuple_count() const { return position().resize(Kind::I32); }

  /// Brings the side's row of every tuple into the cache.
  void touch_rows(size_t side);

  /// Makes expressions read this tuple (an I64).
  void enter_tuple(Val tuple);
  /// Makes them read this row (an address) of a side that is not yet in the frame.
  void enter_row(size_t side, Val address);
  SqlValue evaluate(const Expr& expr);
  /// Whether a condition is true, and not false or NULL.
  Val holds(const Expr& condition);

  /// Loops over the tuples before the first stop so far. If the body computes strings, it stops
  /// with Full once they are many.
  void for_each_tuple(const std::function<void(Val tuple)>& body);
  /// Makes the current tuple the first stop, and jumps to the stop label.
  void stop(runtime::Status status);
  /// See Call::string_limit.
  Val has_many_strings();
  void set_stop_label(Label label) { stop_label_ = label; }
  /// Says that the tuples before `position` are done.
  void set_position(Val position) { end_.set(position); }
  Val position() const { return end_.get(); }
  void finish();

 private:
  Val row_number(size_t slot);
  ExprScope expr_scope();
  SqlValue read_column(const Expr& column);
  Val column_member(size_t column, Kind kind, size_t offset);
  SqlValue read_driving(size_t column, const Type& type);
  // In given_columns.cpp.
  SqlValue read_given_text(size_t column);
  SqlValue read_given_decimal(size_t column, const Expr& expr);
  Val prefetch_distance();

  const TupleScope& scope_;
  Builder builder_;
  HoistedLoads hoisted_;
  Var end_;
  Var status_;
  Val tuple_;
  std::map<size_t, Val> entered_rows_;
  std::set<size_t> prefetched_columns_;
  Label stop_label_ = nullptr;
  /// Of the loop that is being written.
  bool computes_strings_ = false;
};

/// Whether computing `expr` for a tuple that does not need it costs less than a mispredicted
/// branch.
bool is_cheap(const Expr& expr);
/// Whether it may put strings in the arena.
bool computes_strings(const Expr& expr);

}  // namespace tenon::codegen
