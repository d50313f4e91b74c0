#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "common/text/moments.h"
#include "common/type.h"
#include "connectors/formats/text/text_options.h"

namespace tenon::io {

enum class DecimalMark : uint8_t {
  /// A value that reads in two ways is refused.
  Unknown,
  /// Nothing speaks against the point: `1.234` is a fraction, but `1,234` is refused.
  LikelyPoint,
  Point,
  Comma,
};

/// How one column writes its numbers and dates.
struct Spelling {
  DecimalMark mark = DecimalMark::LikelyPoint;
  DateOrders orders = kAnyOrder;
};

/// What the values of one column, or of one part of a nested column, have looked like.
class Shape {
 public:
  enum Kind : uint16_t {
    kBoolean = 1,
    kNumber = 2,
    kDate = 4,
    kTimestamp = 8,
    kZoned = 16,
    kUuid = 32,
    kText = 64,
    kStruct = 128,
    kList = 256,
  };

  struct Member {
    std::string name;
    std::unique_ptr<Shape> shape;
  };

  Shape() = default;
  /// Of a column that is known to hold `type`: only its spelling is in question.
  explicit Shape(const Type& type);

  /// A field of a CSV file.
  void see_field(std::string_view text, const TextOptions& options);
  /// A JSON string.
  void see_string(std::string_view text, const TextOptions& options);
  /// A JSON number.
  void see_number(std::string_view text);
  void see(Kind kind) { kinds_ |= kind; }

  /// Whether it is text whatever else may come.
  bool is_text() const { return (kinds_ & kText) != 0; }

  /// The member of that name in any letter case, which is added if it is new.
  Shape& member(std::string_view name);
  const Shape* find(std::string_view name) const;
  const std::vector<Member>& members() const { return members_; }
  Shape& element();

  Type type(DecimalMark mark) const;

 private:
  friend class Survey;

  /// What the numbers say under one decimal mark.
  struct Reading {
    /// Some value reads under this mark alone.
    bool needed = false;
    bool fractional = false;
  };

  bool see_plain_number(std::string_view text, const TextOptions& options);
  bool see_spelled_number(std::string_view text, const TextOptions& options);
  bool see_moment(const std::optional<Moment>& moment);
  Type number_type(DecimalMark mark) const;

  uint16_t kinds_ = 0;
  /// The type is known, so a value that does not fit it is a bad row and tells nothing.
  uint16_t declared_ = 0;
  bool declared_integer_ = false;
  Reading point_;
  Reading comma_;
  bool point_in_doubt_ = false;  ///< `1.234`
  bool comma_in_doubt_ = false;  ///< `1,234`
  bool dotted_ = false;          ///< `1.234.567`, which may be an address or a version.
  DateOrders orders_ = kAnyOrder;
  bool order_in_doubt_ = false;
  std::vector<Member> members_;
  std::unordered_map<std::string, size_t> by_name_;
  size_t next_member_ = 0;
  std::unique_ptr<Shape> element_;
};

/// Learns the columns of an input, and how they are spelled, from some or all of its records.
class Survey {
 public:
  /// Infers every column.
  explicit Survey(const TextOptions& options) : options_(options) {}
  /// Looks only at the wanted numbers and dates of `columns`.
  Survey(const TextOptions& options, const Schema& columns, const std::vector<bool>& wanted);

  const TextOptions& options() const { return options_; }
  bool infers() const { return infers_; }

  /// Null if the column is of no interest. Throws error[limit] at too many columns.
  Shape* column(std::string_view name);
  const std::vector<Shape::Member>& columns() const { return root_.members(); }

  size_t rows = 0;
  /// Of a CSV file: a semicolon hints at decimal commas.
  char delimiter = 0;

  /// Without the `op_column`.
  Schema schema() const;
  std::vector<Spelling> spellings(const Schema& columns) const;
  /// Whether a value has been seen that reads in two ways, and that more rows might settle.
  bool in_doubt() const;
  /// `, decimal comma, day first`.
  std::string describe() const;

 private:
  DecimalMark common_mark() const;
  DecimalMark mark_of(const Shape& shape, DecimalMark common) const;

  const TextOptions& options_;
  bool infers_ = true;
  Shape root_;
};

/// Reads by the options' patterns, if there are any and one fits.
std::optional<Moment> read_patterned_moment(std::string_view text, const TextOptions& options);

/// `true`, `t`, `yes` and their opposites, in any letter case.
std::optional<bool> read_boolean_word(std::string_view text);

}  // namespace tenon::io
