#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "common/type.h"
#include "connectors/formats/avro/definition.h"

/// Decides once, for each writer's schema, how its values become those of the columns.
namespace tenon::io::avro {

/// How to read one value.
struct Step {
  enum class Action : uint8_t {
    Skip,
    Null,
    /// As it is, without its logical type.
    Plain,
    Scalar,
    /// A number, to FLOAT or DOUBLE.
    Promote,
    /// Through its text.
    Cast,
    /// The same, but the text must stay as it is.
    ExactCast,
    Json,
    Record,
    List,
    Map,
    Union,
    /// To the one field of a STRUCT that stands for its branch of a union.
    Branch,
    /// A field that the writer lacks: `parts[0]` reads `text`.
    Default,
    /// `text` says why. It is a fault only for a value that gets here.
    Refuse,
  };

  Action action = Action::Skip;
  /// The writer's.
  const Node* node = nullptr;
  Type type;
  /// Among the fields of its record, or the columns.
  size_t place = 0;
  std::vector<Step> parts;
  std::string text;
};

/// The field of the reader's schema for a column, which knows its default and its former names.
using FindMember = std::function<const Member*(const std::string& column)>;

struct Reading {
  Schema columns;
  /// One for each column.
  std::vector<bool> wanted;
  /// The types came from a schema, so no value may be rounded to fit them.
  bool is_exact = true;
  FindMember find_member = [](const std::string& /*column*/) { return nullptr; };
  /// The column that takes a value which is no record.
  size_t lone_column = 0;
};

struct RowPlan {
  /// Gives the cells of a row. It points into the schemas of the writer and of the reader.
  Step step;
  /// The wanted columns of which the writer has nothing.
  std::vector<size_t> absent;
};

/// Throws Damage.
RowPlan resolve(const Node& writer, const Reading& reading);

/// How to fill a column that the writer lacks, given the reader's field.
Step default_step(const Member& reader, const Field& column, bool is_exact);

}  // namespace tenon::io::avro
