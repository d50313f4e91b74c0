#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/column.h"

namespace tenon::io {

struct Chunk;
struct Decoded;
struct Target;

/// Turns JSON objects into rows.
///
/// Keys find their columns in any order and letter case. An absent key is NULL, and an unknown one
/// is passed over. A value may have its JSON form, or be a string that holds DuckDB's text for it;
/// NaN and the infinities may also stand bare. A VARCHAR takes any other value as its JSON text.
class JsonRowDecoder {
 public:
  /// `wanted` has one entry for each column, or none for all. The others are left empty.
  explicit JsonRowDecoder(Schema columns, std::vector<bool> wanted = {});
  JsonRowDecoder(JsonRowDecoder&& other) noexcept;
  JsonRowDecoder& operator=(JsonRowDecoder&& other) noexcept;
  ~JsonRowDecoder();

  /// Adds a row. If it cannot, it adds nothing and returns the fault, naming column and value.
  [[nodiscard]] std::optional<std::string> append(std::string_view object);

  size_t size() const;
  /// Leaves the decoder empty, and ready for more.
  Batch finish();

  /// The same for the records of a file, with its options and spellings: see Decoder::decode.
  static Decoded decode(const Target& target, const Chunk& chunk, size_t begin);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace tenon::io
