#include "driver/input_use.h"

#include <algorithm>

#include <fmt/format.h>

#include "common/names.h"
#include "planner/lookup.h"
#include "planner/stages.h"

namespace tenon::driver {

std::vector<size_t> relations_read(const Query& query) {
  std::vector<size_t> relations = query.tables();
  for (const runtime::Port& port : query.ports()) {
    relations.push_back(port.relation);
  }
  std::ranges::sort(relations);
  relations.erase(std::ranges::unique(relations).begin(), relations.end());
  return relations;
}

bool is_reread(const Query& query, size_t relation) {
  const plan::Plan& head = query.plan();
  return std::ranges::any_of(query.stages().all, [&](const plan::Stage& stage) {
    return std::ranges::any_of(stage.plan.pipelines, [&](const plan::Pipeline& pipeline) {
      return pipeline.source.relation == relation &&
             (&stage.plan != &head ||
              (!plan::is_route(pipeline) && !plan::sides_probed_by(head, pipeline).empty()));
    });
  });
}

std::vector<std::string> check_input_use(const Query& query, const IsSupplied& is_supplied) {
  const std::vector<bound::Relation>& relations = query.bound().relations;
  const std::vector<size_t> read = relations_read(query);
  std::vector<std::string> warnings;
  std::vector<std::string> without_data;
  for (const size_t index : read) {
    const bound::Relation& relation = relations[index];
    if (is_supplied(relation) && !relation.rows.empty()) {
      warnings.push_back(fmt::format(
          "the rows that the script inserts into \"{}\" are not used, because it has an input",
          relation.name));
    } else if (!is_supplied(relation) && relation.rows.empty()) {
      without_data.push_back(relation.name);
    }
  }
  for (size_t index = 0; index < relations.size(); ++index) {
    const std::optional<std::string>& input = relations[index].input;
    if (!input || std::ranges::contains(read, index)) {
      continue;
    }
    std::string unread = fmt::format("the query never reads the input \"{}\"", printable(*input));
    // The name of a declared relation is no misspelling.
    const std::string nearest = relations[index].inferred ? suggest_name(*input, without_data) : "";
    if (!nearest.empty()) {
      throw Error(ErrorKind::Usage, unread, {}, nearest);
    }
    warnings.push_back(std::move(unread));
  }
  return warnings;
}

Error endless_error(const Query& query, size_t relation) {
  const std::string& name = query.bound().relations[relation].name;
  return {ErrorKind::Unsupported,
          fmt::format("{} needs every row of the live stream \"{}\", and so could never finish",
                      query.stages().waits_for_end, name),
          {},
          fmt::format("give the stream a WATERMARK and GROUP BY time_bucket(INTERVAL '1' MINUTE, "
                      "...) of that time, of a fixed width (no months), with no ORDER BY, UNION "
                      "or window function after it; or sum up what it holds now: read table({}), "
                      "and leave out --follow",
                      name)};
}

Error whole_stream_error(const Query& query, size_t relation, Span span) {
  const std::string& name = query.bound().relations[relation].name;
  return {ErrorKind::Unsupported,
          fmt::format("the live stream \"{}\" would have to be read to its end here, as this "
                      "reading is not the one that drives the query",
                      name),
          span,
          fmt::format("join it before any grouping, sorting or UNION, or read what it holds now: "
                      "table({}) on the command line, or a table",
                      name)};
}

std::vector<std::string> tables_without_data(const Query& query, const IsSupplied& is_supplied) {
  std::vector<std::string> warnings;
  for (const size_t index : query.tables()) {
    const bound::Relation& relation = query.bound().relations[index];
    if (!is_supplied(relation) && relation.rows.empty()) {
      warnings.push_back(
          fmt::format("the table \"{}\" is given no data, so nothing matches it", relation.name));
    }
  }
  return warnings;
}

}  // namespace tenon::driver
