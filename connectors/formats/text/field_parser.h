#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/arena.h"
#include "common/value.h"
#include "connectors/formats/text/numbers.h"
#include "connectors/formats/text/survey.h"

namespace tenon::io {

/// What a source is asked for.
struct Target {
  std::string relation;
  TextOptions options;
  Schema columns;
  std::vector<bool> wanted;
  std::vector<Spelling> spellings;
  /// For inferred columns, the JSON key of each, in its own case.
  std::vector<std::string> keys;
  /// Of the file at hand.
  std::string path;
  /// The columns were found in the files, not declared.
  bool inferred = false;
  bool live = false;
  /// As Host::writes_json.
  bool feeds_json = false;
  /// Bad records that are held at once.
  size_t most_faults = SIZE_MAX;
};

/// Reads one type from text in every spelling. The loops over columns try plain_values.h first.
class FieldParser {
 public:
  /// Both references must outlive the parser.
  FieldParser(const Type& type, const Target& target, Spelling spelling)
      : type_(type), target_(target), spelling_(spelling) {}

  /// Nothing if `text` is not a value of the type. Bytes point into `text` or `arena`.
  std::optional<Datum> parse(std::string_view text, Arena& arena) const;

  /// Why `parse` refused `text`, and the cure. `column` is the target's column that holds it.
  std::string complaint(std::string_view text, size_t column) const;

  const Type& type() const { return type_; }
  /// Whether the type is a guess, so that a value must look like it and not merely convert to it.
  bool is_guessed() const { return target_.inferred && !spelling_.is_given; }
  /// The decimal mark for plain_values.h, if one may be assumed.
  std::optional<char> plain_mark() const;
  /// Whether the options give a pattern for dates, which comes before any other spelling.
  bool has_pattern() const {
    return !target_.options.date_format.empty() || !target_.options.timestamp_format.empty();
  }

 private:
  std::optional<Number> spelled_number(std::string_view text) const;
  std::optional<Number> number_by_hearsay(std::string_view text) const;
  void warn_of_hearsay(std::string_view text, std::string_view reading,
                       std::string_view option) const;
  std::optional<Datum> parse_blob(std::string_view text, Arena& arena) const;
  std::optional<Datum> parse_number(std::string_view text, Arena& arena) const;
  std::optional<Datum> parse_moment(std::string_view text, Arena& arena) const;
  std::optional<Datum> timestamp_of(int32_t day, const Moment& moment, std::string_view text) const;
  std::optional<Datum> parse_boolean(std::string_view text) const;
  std::string spelling_problem(std::string_view text) const;
  std::string number_problem(std::string_view text) const;
  std::string moment_problem(std::string_view text) const;
  std::string declaration_for(std::string_view text, size_t column) const;

  const Type& type_;
  const Target& target_;
  Spelling spelling_;
};

/// Whether `text` is a usual way to write NULL, such as `\N` or `NA`.
bool looks_like_null(std::string_view text);

/// `text` in quotes for a message: printable, and cut if it is long.
std::string excerpt(std::string_view text);

/// The fault of a record whose `op_column` holds `text`.
std::string bad_op_complaint(const Target& target, std::string_view text);

}  // namespace tenon::io
