#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "binder/binder.h"
#include "common/column_bounds.h"
#include "runtime/engine.h"

namespace tenon::plan {
struct Plan;
struct Layouts;
}  // namespace tenon::plan

/// The compile driver, of which the command line and the C interface are both clients.
namespace tenon::driver {

/// Opens a table for one reading, with at least the `wanted` columns. Null means that the caller
/// has no data for it, so that the script's own rows are used. The source is polled to its End, so
/// it should wait for its data. It may be called more than once for a relation.
using TableOpener = std::function<std::unique_ptr<runtime::Source>(
    size_t relation, const std::vector<bool>& wanted)>;

enum class ExplainFormat { Text, Json, Dot };

/// A script, bound and planned from declarations alone. It never changes, and copies share it.
class Query {
 public:
  explicit Query(std::string_view sql, const Environment& environment = {});
  explicit Query(bound::Query bound);

  const bound::Query& bound() const;
  const plan::Plan& plan() const;
  const Schema& output() const;
  /// As Engine::ports will give them.
  const std::vector<runtime::Port>& ports() const;
  /// The relations that a Session loads as tables, each once.
  std::vector<size_t> tables() const;

  /// A budget of its `memory_limit`, for one Session and the readers and writers around it.
  /// The script itself is already counted.
  std::shared_ptr<Budget> new_budget() const;

  /// The rows that the script gives a relation by INSERT or VALUES, as a bounded source.
  std::unique_ptr<runtime::Source> script_rows(size_t relation) const;

  std::string explain(ExplainFormat format = ExplainFormat::Text,
                      const plan::Layouts* layouts = nullptr) const;

 private:
  struct Parts;
  std::shared_ptr<const Parts> parts_;
};

/// A query as machine code, with its tables loaded.
class Session {
 public:
  Session(Query query, const TableOpener& open, runtime::Options options = {});
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  const Query& query() const;
  const runtime::Engine& engine() const;

  /// Loads the table again and swaps it in. A Run that has begun keeps the old one; a failure
  /// changes nothing. `open` is also asked for the relations that `is_reread` names.
  void replace_table(size_t relation, const TableOpener& open);
  /// Whether replacing some other table needs this one's rows again: it drives a joining subquery.
  bool is_reread(size_t relation) const;

  /// See `bounds_from_keys`. It reads all the keys.
  std::vector<ColumnBounds> key_bounds() const;

  /// What the data decided: table layouts and probe order.
  plan::Layouts layouts() const;
  /// The plan with its layouts.
  std::string explain(ExplainFormat format = ExplainFormat::Text) const;
  /// How often machine code has been made. A new table that is laid out as the old one needs none.
  size_t compilations() const;
  /// The generated code of the build sides and of the probes.
  std::string llvm_text() const;
  std::string assembly_text() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace tenon::driver
