#pragma once

#include <expected>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "common/table_store.h"

namespace tenon::driver {

/// What differs whenever a source's rows may, or else why there is no such thing.
using SourceVersion = std::expected<std::string, std::string>;

/// 64 hex digits, which hide the text, and change too with tenon's build and with the tz database.
std::string version_digest(std::string_view version);

/// What a cache must know of a table's source.
struct Provenance {
  std::shared_ptr<TableStore> store;
  /// Where it lies and how it is read. A new version takes the place of the last one from there.
  std::string place;
  /// The version that reading it gives, if that is still the one that it has.
  std::function<SourceVersion()> look;
};

/// The entry of a store for something that is made of one version of a source.
class CacheEntry {
 public:
  /// `recipe` tells it from other things that are made of that source.
  CacheEntry(Provenance source, std::string_view recipe, std::string source_version);

  /// Nothing means that the caller is to make it. While another process does, it waits for that.
  std::optional<TableStore::Mapping> find(const std::function<void()>& check_cancelled);
  /// Without a wait.
  std::optional<TableStore::Mapping> map() const;

  /// Why what has just been made may not be of that version, or else nothing.
  std::optional<std::string> doubt() const;
  /// After `find` has given nothing.
  TableStore::Draft& draft() { return *draft_; }

 private:
  Provenance source_;
  std::string source_version_;
  std::string name_;
  std::string version_;
  std::unique_ptr<TableStore::Draft> draft_;
};

/// A short text about a source, such as its inferred columns: from the cache, or else from `make`.
std::string remembered(const Provenance& source, std::string_view subject,
                       const std::function<std::string()>& make,
                       const std::function<void()>& check_cancelled);

}  // namespace tenon::driver
