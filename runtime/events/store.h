#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

/// Where rows are kept outside memory. The runtime knows no more of it than this.
namespace tenon::runtime {

/// Entries to write and to erase. Of two for one key, the later counts.
class Changes {
 public:
  struct Change {
    std::string_view key;
    /// Nothing erases the entry.
    std::optional<std::string_view> value;
  };

  size_t bytes() const { return log_.size(); }
  void put(std::string_view key, std::string_view value);
  void erase(std::string_view key);
  /// Moves `later` to the end.
  void take(Changes& later);
  void clear() { std::string().swap(log_); }
  void visit(const std::function<void(const Change&)>& visit) const;

 private:
  void append_sizes(uint32_t key, uint32_t value);

  std::string log_;
};

/// Entries in the order of their keys' bytes. One thread may write while others read. Failures are
/// error[io], and damage is error[checkpoint].
class Store {
 public:
  virtual ~Store() = default;

  /// Calls `found` with the place of each key that has an entry. The keys ascend.
  virtual void get(std::span<const std::string_view> keys,
                   const std::function<void(size_t place, std::string_view value)>& found) = 0;
  /// Calls `visit` with each entry from `first` to below `end`, until it gives false.
  virtual void scan(
      std::string_view first, std::string_view end,
      const std::function<bool(std::string_view key, std::string_view value)>& visit) = 0;
  virtual void write(const Changes& changes) = 0;
  virtual void erase(std::string_view first, std::string_view end) = 0;

  /// A number from 1 on with which no key begins, for the entries of one side. A store that has
  /// been restored gives none that its snapshot may hold.
  virtual uint32_t new_space() = 0;

  /// Whether its owner takes checkpoints, so that sides in memory should keep their rows here too.
  virtual bool takes_snapshots() const = 0;
  /// Keeps all that has been written, durably, under this name.
  virtual void snapshot(uint64_t name) = 0;
  /// Makes that snapshot its contents. The snapshot itself never changes.
  virtual void restore(uint64_t name) = 0;
};

}  // namespace tenon::runtime
