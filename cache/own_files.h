#pragma once

#include <string>
#include <utility>

#include <unistd.h>

/// Probes follow the offsets in a cached table unchecked, so a user trusts only files that nobody
/// else can have written. Users who share a folder each have their own.
namespace tenon::cache {

/// An entry; when it was last used and checked; one that is being written.
inline constexpr const char* kEntrySuffix = ".tenon-table";
inline constexpr const char* kUseSuffix = ".tenon-used";
inline constexpr const char* kDraftSuffix = ".tenon-draft";

/// How the names of this user's files begin.
std::string user_prefix();

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&&) = delete;
  ~Descriptor() {
    if (is_open()) {
      close(number_);
    }
  }

  int get() const { return number_; }
  bool is_open() const { return number_ >= 0; }

 private:
  int number_;
};

/// Opens a regular file that only this user can write, and no link. Otherwise `errno` says why not.
Descriptor open_own(const std::string& path, int flags);

}  // namespace tenon::cache
