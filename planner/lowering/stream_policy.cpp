#include "planner/lowering/stream_policy.h"

#include <fmt/format.h>

namespace tenon::plan {
namespace {

/// Changes pass through a subquery one by one, so it may only select and filter.
void check_row_by_row(const bound::From& from, const std::string& stream, Span span) {
  const auto* subquery = std::get_if<bound::Subquery>(&from.node);
  const bool limits =
      subquery != nullptr && (subquery->select->limit || subquery->select->offset > 0);
  if (const auto* join = std::get_if<bound::Join>(&from.node); limits || join != nullptr) {
    const char* const deed = limits                                  ? "limits"
                             : join->form == bound::JoinForm::Unnest ? "unnests"
                                                                     : "joins";
    throw Error(ErrorKind::Unsupported,
                fmt::format("a build side that {} the stream \"{}\"", deed, stream), span,
                "join the stream in the outer query; a subquery over it may select and filter");
  }
  if (subquery != nullptr) {
    check_row_by_row(*subquery->select->from, stream, span);
  }
}

}  // namespace

bool has_ttl(const bound::Query& query, const bound::From& from) {
  if (const auto* subquery = std::get_if<bound::Subquery>(&from.node)) {
    return has_ttl(query, *subquery->select->from);
  }
  const auto* join = std::get_if<bound::Join>(&from.node);
  if (join == nullptr) {
    return false;
  }
  const bound::Scan* stream = find_stream(query, *join->right);
  const bool own = stream != nullptr && stream->snapshot && stream->snapshot->state_ttl;
  const bool by_default = stream != nullptr && !stream->history_only && query.settings.state_ttl;
  return own || by_default || has_ttl(query, *join->left) || has_ttl(query, *join->right);
}

std::optional<StreamPolicy> policy_of(const bound::Query& query, const Link& link) {
  const bound::Scan* scan = find_stream(query, *link.right);
  if (scan == nullptr) {
    return std::nullopt;
  }
  const bound::Relation& stream = query.relations[scan->relation];
  check_row_by_row(*link.right, stream.name, link.span);

  const bool keyed = !stream.primary_key.empty();
  const bool versions = link.form == bound::JoinForm::Asof;
  if (versions && (scan->snapshot || (scan->history_only && keyed))) {
    throw Error(
        ErrorKind::Unsupported,
        fmt::format("an ASOF join with {}, which keeps no versions",
                    scan->snapshot ? "a SNAPSHOT" : "table() of a stream that has a PRIMARY KEY"),
        link.span, "join the stream itself");
  }
  if (scan->history_only) {
    return StreamPolicy{.append_only = versions};
  }
  if (versions) {
    return StreamPolicy{.append_only = true, .keep_versions = query.settings.keep_versions};
  }
  // Nothing says that such a stream has a present state, so there is no load to wait for.
  if (link.form == bound::JoinForm::Plain && !scan->snapshot && !keyed) {
    return StreamPolicy{.append_only = true, .gated = false};
  }
  StreamPolicy policy{.snapshot = scan->snapshot.value_or(bound::Snapshot{})};
  policy.defers_changes = policy.snapshot.on_time && !keyed;
  if (!policy.snapshot.state_ttl) {
    policy.snapshot.state_ttl = query.settings.state_ttl;
  }
  return policy;
}

}  // namespace tenon::plan
