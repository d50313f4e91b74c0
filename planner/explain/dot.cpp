#include <optional>

#include <fmt/format.h>

#include "planner/explain/explain.h"
#include "planner/explain/outline.h"

namespace tenon::plan {
namespace {

/// Lines of text as the inside of a quoted label, set flush left. Graphviz gives a meaning to
/// backslashes and to HTML entities there.
std::string label_of(const Outline& lines) {
  std::string label;
  for (const char c : outline_text(lines)) {
    if (c == '\n') {
      label += "\\l";
    } else if (c == '&') {
      label += "&amp;";
    } else {
      label += c == '"' || c == '\\' ? "\\" : "";
      label += c;
    }
  }
  return label;
}

/// A box for each step, and an arrow wherever rows flow.
class Drawing {
 public:
  std::string draw(const Outline& outline) {
    if (outline.front().label != "stage") {
      draw_plan(outline);
    }
    for (const Line& line : outline) {
      if (line.label == "stage") {
        body_ += fmt::format("  subgraph cluster_{} {{\n  label=\"{}\";\n", boxes_,
                             label_of({{line.label, line.text, line.note}}));
        draw_plan(line.children);
        body_ += "  }\n";
      }
    }
    return fmt::format("digraph plan {{\n  node [shape=box, fontname=monospace];\n{}}}\n", body_);
  }

 private:
  void draw_plan(const Outline& outline) {
    Outline steps;
    Outline routes;
    Outline legend;
    for (const Line& line : outline) {
      const bool after_output = !steps.empty() && steps.back().label == "output";
      (line.starts_pipeline ? routes : after_output ? legend : steps).push_back(line);
    }
    const size_t output = *chain(steps, std::nullopt);
    for (const Line& route : routes) {
      arrow(pipeline(route), output, "");
    }
    if (!legend.empty()) {
      box(legend, ", shape=note");
    }
  }

  size_t box(const Outline& lines, std::string_view style) {
    body_ += fmt::format("  n{} [label=\"{}\"{}];\n", boxes_, label_of(lines), style);
    return boxes_++;
  }

  void arrow(size_t from, size_t to, std::string_view style) {
    body_ += fmt::format("  n{} -> n{}{};\n", from, to, style);
  }

  /// Draws a line whose children are steps. Returns its last box.
  size_t pipeline(const Line& head) {
    return *chain(head.children, box({{head.label, head.text, head.note}}, ", style=rounded"));
  }

  size_t step(const Line& line) {
    Line own{line.label, line.text, line.note};
    std::optional<size_t> build;
    for (const Line& child : line.children) {
      if (child.starts_pipeline) {
        build = pipeline(child);
      } else {
        own.children.push_back(child);
      }
    }
    const size_t drawn = box({own}, build ? ", style=bold" : "");
    if (build) {
      arrow(*build, drawn, " [style=dashed]");
    }
    return drawn;
  }

  std::optional<size_t> chain(const Outline& steps, std::optional<size_t> last) {
    for (const Line& line : steps) {
      const size_t drawn = step(line);
      if (last) {
        arrow(*last, drawn, "");
      }
      last = drawn;
    }
    return last;
  }

  std::string body_;
  size_t boxes_ = 0;
};

}  // namespace

std::string to_dot(const bound::Query& query, const Stages& stages, const Layouts* layouts) {
  return Drawing().draw(outline_of(query, stages, layouts));
}

}  // namespace tenon::plan
