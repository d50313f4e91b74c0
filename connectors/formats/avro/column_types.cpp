#include "connectors/formats/avro/column_types.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "common/names.h"
#include "common/nested_type.h"
#include "common/text/numbers.h"
#include "connectors/formats/avro/wire.h"

namespace tenon::io::avro {
namespace {

constexpr size_t kMostParts = 100'000;
/// What lies deeper is JSON.
constexpr size_t kDeepestType = 32;

class TypeMapper {
 public:
  /// A value that is no record stands as deep in its row as a field does.
  explicit TypeMapper(bool is_row) : path_(is_row ? 0 : 1) {}

  Type type_of(const Node& optional) {
    const Node& node = optional.without_null();
    const bool has_parts = node.kind == Kind::Record || !node.parts.empty();
    parts_.add();
    // No STRUCT holds itself, or nothing.
    if (std::ranges::contains(path_, &node) || (has_parts && path_.size() >= kDeepestType) ||
        (node.kind == Kind::Record && node.members.empty())) {
      return TypeId::Json;
    }
    path_.push_back(&node);
    Type type = type_within(node);
    path_.pop_back();
    return type;
  }

 private:
  Type type_within(const Node& node) {
    switch (node.kind) {
      case Kind::Record:
        return struct_type(fields_of(node));
      case Kind::Array:
        return list_type(type_of(*node.parts[0]));
      case Kind::Map:
        return map_type(TypeId::Varchar, type_of(*node.parts[0]));
      case Kind::Union:
        return is_choice(node) ? struct_type(branches_of(node)) : Type(TypeId::Varchar);
      default:
        return scalar_type(node);
    }
  }

  Schema fields_of(const Node& record) {
    Schema fields;
    fields.reserve(record.members.size());
    for (std::string& name : member_names(record)) {
      fields.push_back({std::move(name), type_of(*record.members[fields.size()].type)});
    }
    return fields;
  }

  Schema branches_of(const Node& choice) {
    std::vector<std::string> names;
    Schema fields;
    for (const Node* branch : choice.parts) {
      if (branch->kind != Kind::Null) {
        names.push_back(branch_name(*branch));
        fields.push_back({"", type_of(*branch)});
      }
    }
    names = distinct_names(names);
    for (size_t i = 0; i < fields.size(); ++i) {
      fields[i].name = std::move(names[i]);
    }
    return fields;
  }

  std::vector<const Node*> path_;
  PartCount parts_;
};

}  // namespace

Type plain_type(Kind kind) {
  switch (kind) {
    case Kind::Boolean:
      return TypeId::Boolean;
    case Kind::Int:
      return TypeId::Integer;
    case Kind::Long:
      return TypeId::BigInt;
    case Kind::Float:
      return TypeId::Float;
    case Kind::Double:
      return TypeId::Double;
    case Kind::Bytes:
    case Kind::Fixed:
      return TypeId::Blob;
    default:
      return TypeId::Varchar;
  }
}

Type scalar_type(const Node& node) {
  switch (node.logical) {
    case Logical::Decimal:
      return node.precision <= kWidestDecimal ? Type::decimal(node.precision, node.scale)
                                              : Type(TypeId::Varchar);
    case Logical::BigDecimal:
      return TypeId::Varchar;
    case Logical::Uuid:
      return TypeId::Uuid;
    case Logical::Date:
      return TypeId::Date;
    case Logical::Time:
      return TypeId::Time;
    case Logical::Timestamp:
      return node.unit == 1 ? TypeId::TimestampNs : TypeId::TimestampTz;
    case Logical::LocalTimestamp:
      return node.unit == 1 ? TypeId::TimestampNs : TypeId::Timestamp;
    case Logical::Duration:
      return TypeId::Interval;
    default:
      return plain_type(node.kind);
  }
}

Schema columns_of(const Node& root) {
  const bool has_fields = !root.without_null().members.empty();
  const Type type = TypeMapper(has_fields).type_of(root);
  return has_fields ? type.nested->children : Schema{{std::string(kLoneColumn), type}};
}

bool is_choice(const Node& node) {
  const auto has_value = [](const Node* branch) { return branch->kind != Kind::Null; };
  return node.kind == Kind::Union && std::ranges::count_if(node.parts, has_value) > 1;
}

std::string branch_name(const Node& branch) {
  return branch.name.empty() ? std::string(name_of(branch.kind))
                             : branch.name.substr(branch.name.rfind('.') + 1);
}

std::vector<std::string> member_names(const Node& record) {
  std::vector<std::string> names(record.members.size());
  std::ranges::transform(record.members, names.begin(), &Member::name);
  return distinct_names(names);
}

void PartCount::add(size_t parts) {
  count_ += parts;
  if (count_ > kMostParts) {
    throw Damage(fmt::format("the schema has more than {} parts", kMostParts));
  }
}

}  // namespace tenon::io::avro
