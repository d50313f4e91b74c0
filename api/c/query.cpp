#include "api/c/query.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "common/arrow/export.h"
#include "common/error.h"
#include "common/names.h"
#include "driver/input_use.h"
#include "planner/stages.h"

namespace tenon::host {
namespace {

using runtime::Port;

/// Checks the host's columns against those that the script declares.
void check_columns(const bound::Relation& relation, const Schema& given) {
  arrow_c::Owned<ArrowSchema> schema;
  arrow_c::export_schema(given, schema.get());
  const arrow_c::Importer check(*schema, relation.columns, relation.name);
}

std::string warnings_of(const driver::Query& query, const Sources& sources) {
  const auto is_supplied = [&](const bound::Relation& each) {
    return each.input.has_value() || sources.has(each);
  };
  std::string lines;
  for (const auto check : {driver::check_input_use, driver::tables_without_data}) {
    for (const std::string& warning : check(query, is_supplied)) {
      lines += printable(warning) + '\n';
    }
  }
  return lines;
}

}  // namespace

Query::Query(const Script& script)
    : sql_(script.sql),
      sources_(script.opener, script.paths, script.cache),
      plan_(script.plan(sources_)),
      warnings_(warnings_of(plan_, sources_)),
      output_(plan_.output()),
      ports_(plan_.ports()),
      threads_(script.threads),
      manual_clock_(script.manual_clock),
      text_form_(script.text_form),
      interrupt_(script.interrupt) {
  std::vector<Supply> supplies(plan_.bound().relations.size());
  for (size_t i = 0; i < supplies.size(); ++i) {
    if (const Declaration* declaration = script.declaration_of(relation(i))) {
      if (!relation(i).inferred && !declaration->rows) {
        check_columns(relation(i), declaration->columns);
      }
      supplies[i] = {.rows = declaration->rows, .awaited = !declaration->rows};
    } else if (sources_.has(relation(i)) && !relation(i).is_stream) {
      supplies[i] = {.rows = sources_.may_spare(plan_, i) ? nullptr : sources_.take_table(plan_, i),
                     .is_from_source = true};
      if (is_build_table(i) && supplies[i].rows && supplies[i].rows->rows() == 0) {
        warnings_ += no_rows_warning(relation(i)) + '\n';
      }
    }
  }
  for (const Port& port : ports_) {
    if (&port != ports_.data() && supplies[port.relation].rows) {
      throw Error(ErrorKind::Usage,
                  fmt::format("\"{}\" is a stream, but was given as a table", printable(port.name)),
                  {}, "give its schema as a stream, and push its rows");
    }
    if (port.kind == Port::Kind::TwoWay && sources_.has(relation(port.relation))) {
      throw Error(ErrorKind::Unsupported,
                  fmt::format("\"{}\" is a side of a two-way join, whose files only a job can "
                              "read side by side",
                              printable(port.name)),
                  relation(port.relation).span,
                  "run the script with `tenon run` or Python's tenon.run, or give the stream a "
                  "schema and push its rows");
    }
    importers_.emplace_back(port);
  }
  sources_.warn_of_kept_tables(plan_);
  load(std::move(supplies), std::nullopt);
}

void Query::load(std::vector<Supply> supplies, std::optional<size_t> replaced) {
  // The session may keep it, so it holds only the tables that are read again.
  const auto readable = std::make_shared<std::vector<Supply>>(supplies);
  const driver::TableOpener open = [this, readable](size_t index,
                                                    const driver::TableColumns& columns) {
    const Supply& supply = (*readable)[index];
    return supply.rows || supply.is_from_source
               ? sources_.open_table(plan_, index, columns, supply.rows, supply.is_from_source)
               : nullptr;
  };
  const auto is_awaited = [&](size_t index) { return supplies[index].awaited; };
  if (session_ && replaced && is_build_table(*replaced)) {
    session_->replace_table(*replaced, open);
  } else if (!session_ && std::ranges::none_of(plan_.tables(), is_awaited)) {
    const runtime::Options options{.threads = threads_,
                                   .text_form = text_form_,
                                   .cancelled = Call::should_stop,
                                   .wall_clock = plan_.new_wall_clock()};
    session_ = std::make_unique<driver::Session>(plan_, open, options);
    if (options.wall_clock) {
      options.wall_clock->follow(*plan_.bound().started_at);
    }
    sources_.forget_rows();
    engine_.store(&session_->engine(), std::memory_order_release);
  }
  for (size_t i = 0; session_ && i < supplies.size(); ++i) {
    if (i != ports_[0].relation && !(is_build_table(i) && session_->is_reread(i))) {
      supplies[i].rows = (*readable)[i].rows = nullptr;
      supplies[i].is_from_source = (*readable)[i].is_from_source = false;
    }
  }
  const std::scoped_lock lock(supplies_mutex_);
  supplies_.swap(supplies);
}

void Query::replace_table(std::string_view name, SharedTable rows) {
  const size_t index = find_table(name);
  // A table that is not loaded now must still be refused now if its columns are wrong.
  const arrow_c::Importer check(rows->schema(), relation(index).columns, relation(index).name);
  // Letting go of a table runs the host's code, which may call this query. So these two outlive
  // the lock.
  const SharedTable given = std::move(rows);
  std::vector<Supply> before;
  const std::scoped_lock lock(load_mutex_);
  before = supplies_;
  std::vector<Supply> supplies = before;
  supplies[index] = {.rows = given};
  load(std::move(supplies), index);
}

bool Query::is_build_table(size_t relation) const {
  return std::ranges::contains(plan_.tables(), relation);
}

size_t Query::find_table(std::string_view name) const {
  std::vector<size_t> tables = plan_.tables();
  if (!relation(ports_[0].relation).is_stream) {
    tables.push_back(ports_[0].relation);
  }
  std::vector<std::string> names;
  for (const size_t index : tables) {
    if (same_name(relation(index).name, name)) {
      return index;
    }
    names.push_back(relation(index).name);
  }
  throw Error(ErrorKind::Usage, fmt::format("the query reads no table \"{}\"", printable(name)), {},
              suggest_name(name, names));
}

size_t Query::find_port(std::string_view name) const {
  for (size_t i = 0; i < ports_.size(); ++i) {
    if (same_name(ports_[i].name, name)) {
      return i;
    }
  }
  const auto names = ports_ | std::views::transform(&Port::name) | std::ranges::to<std::vector>();
  throw Error(ErrorKind::Usage, fmt::format("the query reads no stream \"{}\"", printable(name)),
              {}, suggest_name(name, names));
}

bool Query::gives_output(size_t port, runtime::EventKind kind) const {
  if (ports_[port].kind == Port::Kind::Build) {
    return false;
  }
  return kind == runtime::EventKind::Rows || plan_.has_sequel() ||
         std::ranges::contains(ports_, Port::Kind::TwoWay, &Port::kind);
}

const runtime::Engine& Query::refuse_to_run() const {
  const std::scoped_lock lock(supplies_mutex_);
  std::string name;
  for (const size_t index : plan_.tables()) {
    if (name.empty() && supplies_[index].awaited) {
      name = relation(index).name;
    }
  }
  throw Error(ErrorKind::Usage,
              fmt::format("table \"{}\" has a schema but no rows yet", printable(name)), {},
              "give it rows with replace_table");
}

ArrowRows Query::rows_of(size_t port, ArrowArrayStream* batches) {
  const std::string& name = ports_[port].name;
  arrow_c::StreamReader reader(batches, name);
  SharedImporter found = importer(port, reader.schema());
  return {name, std::move(found), nullptr,
          [reader = std::move(reader)]() mutable { return reader.next(); }};
}

ArrowRows Query::open_source(size_t port) {
  return rows_of(port, sources_.open(plan_, ports_[port].relation).get());
}

arrow_c::Owned<ArrowArrayStream> Query::open_path(const char* name, std::string path) const {
  if (name == nullptr) {
    check_takes_rows(0);
    return sources_.open(plan_, ports_[0].relation, std::move(path));
  }
  std::vector<std::string> names;
  for (const size_t index : driver::relations_read(plan_)) {
    if (same_name(relation(index).name, name)) {
      return sources_.open(plan_, index, std::move(path));
    }
    names.push_back(relation(index).name);
  }
  throw Error(ErrorKind::Usage,
              fmt::format("the query reads no table or stream \"{}\"", printable(name)), {},
              suggest_name(name, names));
}

std::unique_ptr<runtime::Source> Query::open_driving_rows() {
  const Port& port = ports_[0];
  const Supply supply = [&] {
    const std::scoped_lock lock(supplies_mutex_);
    return supplies_[port.relation];
  }();
  if (supply.rows) {
    return supply.rows->open(port.columns, port.wanted, port.carried);
  }
  if (has_source(0)) {
    return std::make_unique<ArrowRows>(open_source(0));
  }
  if (supply.awaited || relation(port.relation).is_stream) {
    throw Error(
        ErrorKind::Usage,
        fmt::format("\"{}\" drives the query and has no rows of its own", printable(port.name)), {},
        "pass the rows to probe with");
  }
  return plan_.script_rows(port.relation);
}

void Query::check_takes_rows(size_t port) const {
  if (port == 0 && plan_.stages().has_chosen_driver && !relation(ports_[0].relation).is_stream) {
    throw Error(ErrorKind::Usage,
                fmt::format("the query reads only tables, of which \"{}\" was chosen to drive it, "
                            "so it takes no other rows",
                            printable(ports_[0].name)),
                {}, "run it as it is, or declare the relation that gets rows as a stream");
  }
}

std::string Query::explain(driver::ExplainFormat format) const {
  const bool loaded = engine_.load(std::memory_order_acquire) != nullptr;
  return loaded ? session_->explain(format) : plan_.explain(format);
}

void Query::tick() const {
  if (!manual_clock_ && (!over_tables_alone() || plan_.bound().started_at)) {
    const auto elapsed = std::chrono::steady_clock::now() - start_;
    engine().set_clock(std::chrono::duration_cast<std::chrono::microseconds>(elapsed).count());
  }
}

void Query::set_clock(int64_t micros) const {
  if (!manual_clock_) {
    throw Error(ErrorKind::Usage, "the query follows the monotonic clock, which cannot be set", {},
                "compile it with the option clock = manual");
  }
  engine().set_clock(micros);
}

}  // namespace tenon::host
