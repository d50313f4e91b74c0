#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "api/c/script.h"

namespace tenon::host {

/// A compiled script as a host sees it. Any number of threads may use it at once.
class Query {
 public:
  explicit Query(const Script& script);

  const std::string& sql() const { return sql_; }
  const Schema& output() const { return output_; }
  TextForm text_form() const { return text_form_; }
  /// Lines, as `tenon_warnings` gives them.
  const std::string& warnings() const { return warnings_; }
  std::string explain(driver::ExplainFormat format) const;

  /// Throws error[usage] while a table has no rows yet.
  const runtime::Engine& engine() const {
    const runtime::Engine* engine = engine_.load(std::memory_order_acquire);
    return engine != nullptr ? *engine : refuse_to_run();
  }

  const runtime::Port& port(size_t index) const { return ports_[index]; }
  const std::vector<runtime::Port>& ports() const { return ports_; }
  size_t find_port(std::string_view name) const;
  /// Whether it has no stream but the driving one, and so no gate, clock or state.
  bool over_tables_alone() const { return ports_.size() == 1 && !ports_[0].history_only; }
  bool gives_output(size_t port, runtime::EventKind kind) const;
  SharedImporter importer(size_t port, const ArrowSchema& schema) {
    return importers_[port].find(schema);
  }
  /// Throws error[usage] if the host cannot know which relation its rows would stand for.
  void check_takes_rows(size_t port) const;
  /// The rows that the host or the script gave the driving relation.
  std::unique_ptr<runtime::Source> open_driving_rows();
  /// A host's stream as rows of the port.
  ArrowRows rows_of(size_t port, ArrowArrayStream* batches);

  bool has_source(size_t port) const { return sources_.has(relation(ports_[port].relation)); }
  ArrowRows open_source(size_t port);
  /// As tenon_open_path.
  arrow_c::Owned<ArrowArrayStream> open_path(const char* name, std::string path) const;

  void replace_table(std::string_view name, SharedTable rows);

  /// Brings a monotonic clock up to date.
  void tick() const;
  void set_clock(int64_t micros) const;

  void cancel() { ++cancels_; }
  /// For work that is asked for now.
  StopToken stop_token() const { return {interrupt_, &cancels_, cancels_.load()}; }

 private:
  /// What the host has given a relation.
  struct Supply {
    /// Kept only while it may be read again.
    SharedTable rows;
    /// The host described it, and has not given it rows yet.
    bool awaited = false;
    /// They are those of its path or its connector. Without `rows`, they are read if they are
    /// needed.
    bool is_from_source = false;
  };

  [[noreturn]] const runtime::Engine& refuse_to_run() const;
  const bound::Relation& relation(size_t index) const { return plan_.bound().relations[index]; }
  size_t find_table(std::string_view name) const;
  bool is_build_table(size_t relation) const;
  void load(std::vector<Supply> supplies, std::optional<size_t> replaced);

  std::string sql_;
  Sources sources_;
  driver::Query plan_;
  std::string warnings_;
  const Schema& output_;
  const std::vector<runtime::Port>& ports_;
  std::deque<Importers> importers_;
  size_t threads_;
  bool manual_clock_;
  TextForm text_form_;
  Interrupt interrupt_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  CancelCount cancels_{0};

  /// Held for a whole load, so that replacements follow one another.
  std::mutex load_mutex_;
  mutable std::mutex supplies_mutex_;
  /// One for each relation. Written under both mutexes, so either is enough to read it.
  std::vector<Supply> supplies_;
  /// Set once, before `engine_`.
  std::unique_ptr<driver::Session> session_;
  std::atomic<const runtime::Engine*> engine_{nullptr};
};

}  // namespace tenon::host
