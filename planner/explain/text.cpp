#include <fmt/format.h>

#include "common/names.h"
#include "planner/explain/explain.h"
#include "planner/explain/outline.h"

namespace tenon::plan {
namespace {

void write_lines(const Outline& outline, size_t depth, std::string& out) {
  for (const Line& line : outline) {
    // The width is fixed, so that no line's text depends on its neighbours.
    std::string text = line.label.empty() || line.text.empty()
                           ? line.label + line.text
                           : fmt::format("{:<9} {}", line.label, line.text);
    if (!line.note.empty()) {
      text += "  -- " + line.note;
    }
    out.append(2 * depth, ' ');
    out += printable(text);
    out += '\n';
    write_lines(line.children, depth + 1, out);
  }
}

}  // namespace

std::string outline_text(const Outline& outline) {
  std::string out;
  write_lines(outline, 0, out);
  return out;
}

std::string to_text(const bound::Query& query, const Stages& stages, const Layouts* layouts) {
  return outline_text(outline_of(query, stages, layouts));
}

}  // namespace tenon::plan
