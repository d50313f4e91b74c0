#pragma once

#include <string>
#include <string_view>

#include "common/type.h"
#include "connectors/formats/avro/definition.h"

namespace tenon::io::avro {

/// The column of a schema that is no record.
inline constexpr std::string_view kLoneColumn = "value";

/// Of a node that holds no other.
Type scalar_type(const Node& node);
/// The same without a logical type.
Type plain_type(Kind kind);

/// One column for each field of a record. Throws Damage if they are too many.
Schema columns_of(const Node& root);

/// Whether a union has several branches beside null, and so is a STRUCT with a field for each.
bool is_choice(const Node& node);
/// The name of such a field.
std::string branch_name(const Node& branch);

/// A record's fields by the names of their columns, which differ by more than letter case.
std::vector<std::string> member_names(const Node& record);

/// Counts the types within a schema, where each use of a name counts again.
class PartCount {
 public:
  void add(size_t parts = 1);

 private:
  size_t count_ = 0;
};

}  // namespace tenon::io::avro
