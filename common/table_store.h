#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace tenon {

/// Where built tables outlive a process. It holds one version of each name; names and versions are
/// 64 hex digits. Any thread may use it. It throws nothing: what fails is warned of, and left out.
class TableStore {
 public:
  struct Mapping {
    /// They begin at a page, and stay as they are while `owner` lives.
    std::span<const char> bytes;
    std::shared_ptr<const void> owner;
  };

  /// An entry that is being made. It leaves no trace unless it is committed.
  class Draft {
   public:
    virtual ~Draft() = default;

    /// Each gives false for a failure, after which neither is called.
    virtual bool write(std::string_view bytes) = 0;
    virtual bool commit() = 0;
  };

  virtual ~TableStore() = default;

  /// Just the bytes that were committed as this version, or else nothing.
  virtual std::optional<Mapping> map(const std::string& name, const std::string& version) = 0;
  /// An `exclusive` one is null while any process has another such draft of the name.
  virtual std::unique_ptr<Draft> draft(const std::string& name, const std::string& version,
                                       bool exclusive) = 0;
  virtual void warn(const std::string& message) = 0;
};

}  // namespace tenon
