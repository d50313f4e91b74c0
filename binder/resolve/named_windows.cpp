#include "binder/resolve/named_windows.h"

#include <algorithm>

#include "binder/resolve/errors.h"
#include "common/limits.h"
#include "common/names.h"

namespace tenon::resolve {

WholeWindow whole_window(const ast::Window& window, std::span<const ast::NamedWindow> named) {
  if (!window.base) {
    return {&window.partition, &window.order, &window};
  }
  const auto& [name, span] = *window.base;
  if (named.size() > limits::kNesting) {
    frontend::fail_nesting(span);
  }
  const auto is_it = [&](const ast::NamedWindow& each) { return same_name(each.name.text, name); };
  const auto base = std::ranges::find_if(named, is_it);
  if (base == named.end() || std::ranges::count_if(named, is_it) > 1) {
    fail(span, "the window \"{}\" {}", name,
         base == named.end() ? "does not exist" : "is defined twice");
  }
  const WholeWindow inherited = whole_window(base->window, {named.begin(), base});
  if (window.is_reference) {
    return inherited;
  }
  if (inherited.framed->frame || (!window.partition.empty() && !inherited.partition->empty()) ||
      (!window.order.empty() && !inherited.order->empty())) {
    fail(span, "a window that extends \"{}\" cannot replace its PARTITION BY, ORDER BY or frame",
         name);
  }
  return {window.partition.empty() ? inherited.partition : &window.partition,
          window.order.empty() ? inherited.order : &window.order, &window};
}

}  // namespace tenon::resolve
