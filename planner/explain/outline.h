#pragma once

#include <string>
#include <vector>

#include "planner/stages.h"

/// A plan as nested lines, from which its text and its drawing are made. A line appears only where
/// it has something to say, so a new property changes only the plans that have it.
namespace tenon::plan {

struct Line {
  std::string label;
  std::string text;
  /// Why, shown as a comment.
  std::string note;
  std::vector<Line> children;
  /// The children are the steps of a pipeline, in the order in which rows pass them.
  bool starts_pipeline = false;
};

using Outline = std::vector<Line>;

Outline outline_of(const bound::Query& query, const Plan& plan, const Layouts* layouts);
/// With one stage, the outline of its plan. Otherwise a line for each stage.
Outline outline_of(const bound::Query& query, const Stages& stages, const Layouts* layouts);
/// What the stage does with the output of its plan, if anything.
Outline operation_lines(const Stage& stage);

/// A line each, indented by depth, with control characters escaped. None is empty.
std::string outline_text(const Outline& outline);

}  // namespace tenon::plan
