#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

/// Object code by a key that names all that it was made from. Any thread may use it. It is off
/// while the variable TENON_CODE_CACHE is `off`.
namespace tenon::codegen {

/// Where object code outlives the process. Neither call may throw.
class ObjectStore {
 public:
  virtual ~ObjectStore() = default;

  /// A key is 64 hex digits. What is given back may be damaged.
  virtual std::optional<std::string> load(const std::string& key) = 0;
  virtual void save(const std::string& key, std::string_view entry) = 0;
};

/// For a program's start, before any query is compiled.
void use_object_store(std::unique_ptr<ObjectStore> lasting);

bool caches_objects();
/// A digest of the parts.
std::string object_key(std::initializer_list<std::string_view> parts);
std::optional<std::string> find_object(const std::string& key);
void keep_object(const std::string& key, const std::string& object);

}  // namespace tenon::codegen
