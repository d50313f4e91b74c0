#pragma once

#include <span>

#include "frontend/ast.h"

namespace tenon::resolve {

/// A window with the named ones that it extends written out: where each of its parts is.
struct WholeWindow {
  const ast::ExprList* partition = nullptr;
  const ast::Order* order = nullptr;
  const ast::Window* framed = nullptr;
};

WholeWindow whole_window(const ast::Window& window, std::span<const ast::NamedWindow> named);

}  // namespace tenon::resolve
