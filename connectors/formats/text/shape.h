#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "common/text/moments.h"
#include "common/type.h"
#include "connectors/formats/text/numbers.h"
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

/// How one column of one file writes its numbers and dates.
struct Spelling {
  DecimalMark mark = DecimalMark::LikelyPoint;
  DateOrders orders = kAnyOrder;

  /// What other columns or files show. It decides only a value that would be refused as ambiguous,
  /// and never without a warning.
  struct Hearsay {
    /// 0 if they show none, or disagree.
    char mark = 0;
    /// Whether that mark may make thousands of the other, as the delimiter speaks for it too.
    bool may_group = false;
    DateOrders orders = kAnyOrder;
  };
  Hearsay hearsay;

  /// The type was given, although others of the input are inferred.
  bool is_given = false;
  /// Its place among the target's columns.
  size_t column = 0;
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
  Shape(const Type& type, bool is_guessed);

  /// A field of a CSV file.
  void see_field(std::string_view text, const TextOptions& options);
  /// A JSON string.
  void see_string(std::string_view text, const TextOptions& options);
  /// A JSON number.
  void see_number(std::string_view text);
  void see(Kind kind) { kinds_ |= kind; }
  /// A JSON value that is no string, and no null.
  void see_unquoted() { has_unquoted_ = true; }
  void see_boolean() {
    see(kBoolean);
    says_true_ = says_false_ = true;
  }

  /// Whether it is text whatever else may come.
  bool is_text() const { return (kinds_ & kText) != 0; }

  /// The member of that name, which is added if it is new. Only a JSON key `is_exact` in its case.
  Shape& member(std::string_view name, bool is_exact = false);
  const Shape* find(std::string_view name) const;
  const std::vector<Member>& members() const { return members_; }
  Shape& element();

  /// Null if it has seen no value.
  Type type(DecimalMark mark = DecimalMark::LikelyPoint) const;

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
  void see_looks(std::string_view text, const Number& number);
  void see_word(std::string_view text);
  Type number_type(DecimalMark mark) const;
  Type struct_or_text() const;
  Type narrowest_type(DecimalMark mark) const;

  uint16_t kinds_ = 0;
  /// The type is known, so a value that does not fit it is a bad row and tells nothing.
  uint16_t declared_ = 0;
  bool declared_integer_ = false;
  Reading point_;
  Reading comma_;
  bool point_in_doubt_ = false;  ///< `1.234`
  bool comma_in_doubt_ = false;  ///< `1,234`
  bool dotted_ = false;          ///< `1.234.567`, which may be an address or a version.
  bool too_long_ = false;        ///< An integer that a DOUBLE would round.
  bool grouped_to_fit_ = false;  ///< `1,234`, taken for thousands as the type has no fractions.
  bool has_fraction_ = false;    ///< Of any file.
  /// The first number that may as well be a code: `12E3`, or more digits than a DOUBLE keeps.
  std::string exponent_;
  std::string too_precise_;
  /// `NO` or `F` alone may be a code. It takes `true`, `false`, or words for both.
  bool says_true_ = false;
  bool says_false_ = false;
  DateOrders orders_ = kAnyOrder;
  bool order_in_doubt_ = false;
  bool has_nanos_ = false;
  /// A day that a TIMESTAMP_NS may not reach.
  bool has_remote_day_ = false;
  bool has_unquoted_ = false;
  std::vector<Member> members_;
  std::unordered_map<std::string, size_t> by_name_;
  size_t next_member_ = 0;
  std::unique_ptr<Shape> element_;
};

/// Reads by the options' patterns, if there are any and one fits.
std::optional<Moment> read_patterned_moment(std::string_view text, const TextOptions& options);

/// `true`, `t`, `yes` and their opposites, in any letter case.
std::optional<bool> read_boolean_word(std::string_view text);

}  // namespace tenon::io
