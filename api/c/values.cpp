#include "api/c/values.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include <fmt/format.h>

#include "common/error.h"
#include "common/names.h"
#include "common/text/calendar.h"
#include "common/text/inet.h"
#include "common/text/numbers.h"

namespace tenon::host {
namespace {

bool is_in_range(const Type& type, Storage storage, const tenon_value& value) {
  const int64_t number = value.as.integer;
  const size_t bits = 8 * size_of(storage);
  if (type.id == TypeId::Decimal) {
    return fits_digits(bits == 64 ? Int128{number} : std::bit_cast<Int128>(value.as), type.width);
  }
  if (type.id == TypeId::Time) {
    return number >= 0 && number <= kMicrosPerDay;
  }
  if (bits >= 64 || type.is_floating()) {
    return true;
  }
  if (type.id == TypeId::Boolean || type.is_unsigned()) {
    return value.as.ubigint >> (type.id == TypeId::Boolean ? 1 : bits) == 0;
  }
  return number >> (bits - 1) == 0 || number >> (bits - 1) == -1;
}

/// A host gives and takes an INET as text.
std::string address_in(const Field& column, size_t row, std::string_view text) {
  Arena arena;
  const std::optional<Inet> address = Inet::parse(text);
  if (!address) {
    throw Error(ErrorKind::Input, fmt::format("column \"{}\" of row {}: the text is not an INET",
                                              printable(column.name), row + 1));
  }
  return std::string(address->encode(arena));
}

int64_t widened_integer(Datum value, size_t size, bool is_unsigned) {
  const size_t spare = 64 - (8 * size);
  return is_unsigned ? static_cast<int64_t>(value.low)
                     : static_cast<int64_t>(value.low << spare) >> spare;
}

}  // namespace

InputValues::InputValues(const runtime::Port& port) : port_(port), memory_(port.columns.size()) {
  for (const Field& column : port.columns) {
    batch_.columns.push_back({.storage = column.type.storage()});
  }
}

const Batch& InputValues::read(const tenon_value* values, size_t rows) {
  batch_.rows = rows;
  for (size_t index = 0; index < memory_.size(); ++index) {
    if (!port_.wanted[index]) {
      continue;
    }
    std::vector<uint8_t>& valid = memory_[index].valid;
    valid.resize(rows);
    bool has_null = false;
    for (size_t row = 0; row < rows; ++row) {
      valid[row] = values[(row * memory_.size()) + index].is_null == 0 ? 1 : 0;
      has_null |= valid[row] == 0;
    }
    Column& column = batch_.columns[index];
    column.valid = has_null ? valid.data() : nullptr;
    column.storage == Storage::Bytes ? read_text(index, values) : read_column(index, values);
  }
  return batch_;
}

void InputValues::read_column(size_t index, const tenon_value* values) {
  const Field& field = port_.columns[index];
  Column& column = batch_.columns[index];
  const size_t size = size_of(column.storage);
  // Each value is written whole, and the next overwrites what lies past its size.
  memory_[index].values.resize(batch_.rows);
  auto* const target = reinterpret_cast<char*>(memory_[index].values.data());
  for (size_t row = 0; row < batch_.rows; ++row) {
    const tenon_value& given = values[(row * memory_.size()) + index];
    const tenon_value value = given.is_null == 0 ? given : tenon_value{};
    if (!is_in_range(field.type, column.storage, value)) {
      throw Error(ErrorKind::Input,
                  fmt::format("column \"{}\" of row {}: the value is out of range for {}",
                              printable(field.name), row + 1, field.type.name()));
    }
    const Datum datum = column.storage == Storage::Float32
                            ? Datum::of(static_cast<float>(value.as.real))
                            : std::bit_cast<Datum>(value.as);
    std::memcpy(target + (row * size), &datum, sizeof datum);
  }
  column.values = target;
}

void InputValues::read_text(size_t index, const tenon_value* values) {
  Memory& memory = memory_[index];
  memory.text.clear();
  memory.offsets.assign(1, 0);
  for (size_t row = 0; row < batch_.rows; ++row) {
    const tenon_value& value = values[(row * memory_.size()) + index];
    const size_t size = value.is_null == 0 ? value.as.bytes.size : 0;
    if (size > INT32_MAX - memory.text.size()) {
      throw Error(ErrorKind::Limit, "one call holds more than 2 GiB of text in a column");
    }
    if (size > 0 && value.as.bytes.data == nullptr) {
      throw Error(ErrorKind::Usage, "a string has a size, but its `data` is NULL");
    }
    if (const Field& field = port_.columns[index];
        field.type.id == TypeId::Inet && value.is_null == 0) {
      memory.text += address_in(field, row, {value.as.bytes.data, size});
    } else if (size > 0) {
      memory.text.append(value.as.bytes.data, size);
    }
    memory.offsets.push_back(static_cast<int32_t>(memory.text.size()));
  }
  batch_.columns[index].values = memory.text.data();
  batch_.columns[index].offsets = memory.offsets.data();
}

OutputValues::OutputValues(const Schema& columns, const Account& account)
    : values_(account), text_(account) {
  for (const Field& column : columns) {
    kinds_.push_back(
        {column.type.storage(), column.type.is_unsigned(), column.type.id == TypeId::Inet});
  }
}

void OutputValues::clear() {
  values_.clear();
  text_.clear();
}

void OutputValues::take(size_t column, std::optional<Datum> value) {
  tenon_value& out = values_.emplace_back();
  const auto [storage, is_unsigned, is_inet] = kinds_[column];
  if (!value) {
    out.is_null = 1;
  } else if (storage == Storage::Bytes) {
    const std::string_view text =
        is_inet ? text_.copy(Inet::of(value->bytes()).text()) : text_.copy(value->bytes());
    out.as.bytes = {text.data(), text.size()};
  } else if (storage == Storage::Float32) {
    out.as.real = value->as<float>();
  } else if (size_of(storage) < sizeof(int64_t)) {
    out.as.integer = widened_integer(*value, size_of(storage), is_unsigned);
  } else {
    out.as.wide = {value->low, value->high};
  }
}

void OutputValues::take_rows(const Batch& batch) {
  for (size_t row = 0; row < batch.rows; ++row) {
    for (size_t column = 0; column < kinds_.size(); ++column) {
      take(column, batch.columns[column].datum_at(row));
    }
  }
}

}  // namespace tenon::host
