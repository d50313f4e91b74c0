#include "job/reload/reading.h"

#include <algorithm>

#include <fmt/format.h>

#include "common/names.h"

namespace tenon::job {
namespace {

/// The query was compiled for the columns of the first version, and keeps their types.
void check_columns(const bound::Relation& relation, const std::vector<bool>& wanted,
                   const Schema& found) {
  for (size_t index = 0; index < relation.columns.size(); ++index) {
    const std::string& name = relation.columns[index].name;
    const auto is_it = [&](const Field& column) { return same_name(column.name, name); };
    if (wanted[index] && std::ranges::none_of(found, is_it)) {
      throw Error(ErrorKind::Input, fmt::format("{} has no column \"{}\" any more",
                                                printable(relation.name), printable(name)));
    }
  }
}

/// A key that JSON lacks is NULL, so that even a server's error page would pass for rows.
void check_declared_keys(const bound::Relation& relation, io::Input& input) {
  const std::string format = input.describe();
  if (!format.starts_with("ndjson") && !format.starts_with("json")) {
    return;
  }
  const Schema found = input.infer_columns(false);
  const auto are_alike = [](const Field& one, const Field& other) {
    return same_name(one.name, other.name);
  };
  if (!found.empty() &&
      std::ranges::find_first_of(found, relation.columns, are_alike) == found.end()) {
    throw Error(ErrorKind::Input, "its records have none of its columns");
  }
}

}  // namespace

Reading::Reading(const BoundJob& job, Supervisor& supervisor)
    : query_(job.query), inputs_(job.spec, supervisor) {
  inputs_.set_budget(job.engine_options().budget);
}

driver::TableOpener Reading::opener() {
  return [self = shared_from_this()](size_t index, const driver::TableColumns& columns) {
    return self->open(index, columns);
  };
}

std::unique_ptr<runtime::Source> Reading::open(size_t index, const driver::TableColumns& columns) {
  const bound::Relation& relation = query_.bound().relations[index];
  if (!inputs_.is_external(relation)) {
    return nullptr;
  }
  // A database gives one version whole, and a look at it may cost as much as the load.
  if (!opened_.contains(index) && (inputs_.path_of(relation) || inputs_.is_live(relation))) {
    const Sighting& sighting = opened_[index] = look_at(inputs_, relation);
    if (!sighting.is_readable) {
      throw Error(ErrorKind::Io, fmt::format("{}: {}", printable(relation.name), sighting.text));
    }
  }
  if (relation.inferred) {
    check_columns(relation, columns.wanted, inputs_.open(relation)->infer_columns(true));
  }
  if (!relation.inferred && inputs_.path_of(relation)) {
    check_declared_keys(relation, *inputs_.open(relation));
  }
  return inputs_.table_opener(query_)(index, columns);
}

bool Reading::is_current() {
  inputs_.finish_start();
  return std::ranges::all_of(opened_, [&](const auto& entry) {
    return look_at(inputs_, query_.bound().relations[entry.first]) == entry.second;
  });
}

}  // namespace tenon::job
