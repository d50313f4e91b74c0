#pragma once

#include <string_view>

#include <SqlParser.h>

#include "common/script_memory.h"

namespace tenon::frontend {

/// The generated parser, with tenon's errors. It stops at the first error or limit.
class ScriptParser final : public grammar::SqlParser {
 public:
  ScriptParser(antlr4::TokenStream& tokens, std::string_view sql, ScriptMemory& memory);

  /// The tree lives as long as the parser.
  ScriptContext* parse();
  /// Null if the text is not one type.
  TypeContext* parse_type();
  /// What it has taken of the memory for that tree.
  size_t tree_bytes() const { return tree_bytes_; }

  void refuse(std::string_view construct, int tokens) override;
  void refuse_statement() override;
  void enterRule(antlr4::ParserRuleContext* rule, size_t state, size_t index) override;

 private:
  std::string_view sql_;
  ScriptMemory& memory_;
  size_t tree_bytes_ = 0;
};

}  // namespace tenon::frontend
