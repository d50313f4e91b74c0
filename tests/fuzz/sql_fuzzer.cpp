// A libFuzzer target: any text either binds, or is refused with an error that can be shown.

#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

#include "binder/binder.h"
#include "common/nested_type.h"
#include "frontend/dump.h"
#include "frontend/parser.h"

namespace tenon {
namespace {

/// Relations that short inputs can name without declaring them.
Environment make_environment() {
  const Schema columns = {{"a", TypeId::Integer},
                          {"b", TypeId::Varchar},
                          {"d", Type::decimal(10, 2)},
                          {"ts", TypeId::Timestamp},
                          {"p", struct_type({{"id", TypeId::BigInt}})}};
  return {.inputs = {{"t"}, {"u"}, {"s", true}},
          .infer_columns = [columns](const bound::Relation&, bool) { return Schema(columns); }};
}

void check(bool holds) {
  if (!holds) {
    std::abort();
  }
}

void try_script(std::string_view sql) {
  static const Environment kEnvironment = make_environment();
  const std::string shown = frontend::hide_option_values(sql);
  check(shown.size() == sql.size());
  try {
    check(!frontend::dump_ast(sql).empty());
    check(!bind_script(sql, kEnvironment).select.outputs.empty());
  } catch (const Error& error) {
    check(error.kind() != ErrorKind::Internal);
    if (const auto span = error.span()) {
      check(span->begin <= span->end && span->end <= sql.size());
    }
    check(error.render(shown).starts_with("error["));
  }
}

}  // namespace
}  // namespace tenon

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  tenon::try_script({reinterpret_cast<const char*>(data), size});
  return 0;
}
