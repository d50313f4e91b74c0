#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/arena.h"
#include "common/column.h"
#include "common/counted.h"
#include "runtime/direct_call.h"
#include "runtime/events/port.h"
#include "tenon/tenon.h"

/// Rows of tenon_values, in buffers that are used again.
namespace tenon::host {

class InputValues {
 public:
  /// The port must outlive it.
  explicit InputValues(const runtime::Port& port);

  /// The batch lasts until the next call. Throws error[input] for a value out of its type's range.
  const Batch& read(const tenon_value* values, size_t rows);

 private:
  struct Memory {
    std::vector<Datum> values;
    std::vector<uint8_t> valid;
    std::vector<int32_t> offsets;
    std::string text;
  };

  void read_column(size_t index, const tenon_value* values);
  void read_text(size_t index, const tenon_value* values);

  const runtime::Port& port_;
  std::vector<Memory> memory_;
  Batch batch_;
};

class OutputValues final : public runtime::DirectCall::Receiver {
 public:
  OutputValues(const Schema& columns, const Account& account);

  void clear();
  void take(size_t column, std::optional<Datum> value) override;
  void take_rows(const Batch& batch);
  std::span<const tenon_value> all() const { return values_; }

 private:
  struct Kind {
    Storage storage;
    bool is_unsigned;
    bool is_inet;
  };

  std::vector<Kind> kinds_;
  Counted<tenon_value> values_;
  Arena text_;
};

}  // namespace tenon::host
