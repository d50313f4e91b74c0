#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/formats/text/shape.h"

namespace tenon::io {

/// Learns the columns of an input, and how they are spelled, from some or all of its records.
///
/// Types hold for all the files that it sees. Spellings are each file's own.
class Survey {
 public:
  /// An inferred column.
  struct Found {
    Field field;
    /// As the file has it, which is the name unless another differs from it only in case.
    std::string key;
    /// In the first file.
    Spelling spelling;
    /// What the files agree on, if they have `delimiter`.
    Spelling::Hearsay agreed;
    char delimiter = 0;
    /// A warning for those who read the column, or else empty.
    std::string doubt;
  };

  /// Infers every column.
  explicit Survey(const TextOptions& options) : options_(options) {}
  /// Looks only at the numbers and dates that it is told to `watch`.
  static Survey of_spellings(const TextOptions& options);
  void watch(const Field& column, bool is_guessed);

  const TextOptions& options() const { return options_; }
  /// Whether a name in a header may add a column.
  bool takes_names() const { return infers_ && (files_ == 0 || options_.union_by_name); }

  /// Null if the column is of no interest. Throws error[limit] at too many columns.
  Shape* column(std::string_view name, bool is_json_key = false);
  const std::vector<Shape::Member>& columns() const { return root_.members(); }

  size_t rows = 0;
  /// Of a CSV file: a semicolon hints at decimal commas.
  char delimiter = 0;
  /// Why the first record that could not be looked at could not.
  std::string first_fault;

  /// Of a watched column, in the file at hand.
  Spelling spelling(std::string_view column) const;
  /// Whether a value has been seen that reads in two ways, and that more rows might settle.
  bool in_doubt() const;

  bool is_at_first_file() const { return files_ == 0; }
  void end_file();
  /// These two tell of the files that have ended. The `op_column` is left out.
  std::vector<Found> found() const;
  /// `, decimal comma, day first`, of the first file.
  const std::string& describe() const { return description_; }

 private:
  /// What is kept of a column from file to file.
  struct Record {
    Spelling first;
    std::optional<DecimalMark> mark;
    char delimiter = 0;
    DateOrders orders = kAnyOrder;
    bool had_open_mark = false;
    bool had_open_order = false;
    bool has_quoted_commas = false;
  };

  /// Which marks the file's columns of numbers need.
  struct Neighbours {
    bool point = false;
    bool comma = false;
  };

  Neighbours neighbours() const;
  Spelling spelling_of(const Shape& shape, Neighbours others) const;
  static bool has_open_mark(const Shape& shape, const Spelling& spelling);
  static bool has_open_order(const Shape& shape);
  void keep(const Shape& shape, const Spelling& spelling, Record& record) const;
  void settle_type(Shape& shape, const Spelling& spelling, Neighbours others, Record& record) const;
  std::string describe_file(Neighbours others) const;
  static std::string doubt_about(const Field& column, const Shape& shape, const Record& record);

  const TextOptions& options_;
  bool infers_ = true;
  Shape root_;
  size_t files_ = 0;
  std::vector<Record> records_;
  std::string description_;
};

}  // namespace tenon::io
