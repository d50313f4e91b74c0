#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/formats/avro/definition.h"
#include "connectors/formats/avro/registry_client.h"

namespace tenon::io::avro {

/// A key or a value in Confluent's wire format: a zero, the id of its schema, and the data.
struct Framed {
  int32_t id = 0;
  std::string_view data;
};

/// Nothing if it does not begin so.
std::optional<Framed> unframe(std::optional<std::string_view> bytes);
/// The same for a value, which must. Throws Damage.
Framed unframe_value(std::string_view bytes);

/// The schemas of a registry with Confluent's REST interface. Each is fetched once, and lives as
/// long as this does. A schema that is unknown or no Avro is Damage, and any other failure is
/// error[io].
class Registry {
 public:
  Registry(RegistrySettings settings, Host host) : client_(std::move(settings), std::move(host)) {}

  const RegistrySettings& settings() const { return client_.settings(); }

  const Node& schema(int32_t id);
  /// Those of a subject now, the newest first.
  std::vector<int64_t> versions(const std::string& subject);
  const Node& schema(const std::string& subject, int64_t version);
  /// Null if the subject has none.
  const Node* newest(const std::string& subject);
  /// The same for the subject of values, which must have one. Throws error[input].
  const Node& newest_value();

  /// Registers a schema, and gives the bytes with which its messages begin.
  std::string add(const std::string& subject, const std::string& json);

 private:
  struct Entry {
    Definition definition;
    /// Why it cannot be used, or empty.
    std::string damage;
  };

  const Node& schema_at(const std::string& path);
  void load(const std::string& path, Definition& definition, std::set<std::string>& loaded);
  std::string versions_path(const std::string& subject) const;
  /// Nothing if the registry says that it has no such thing.
  std::optional<std::string> fetch(const std::string& path);
  [[noreturn]] void fail(const RegistryReply& reply, std::string_view request) const;

  RegistryClient client_;
  std::map<std::string, Entry> by_path_;
};

}  // namespace tenon::io::avro
