#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "cache/own_files.h"
#include "common/table_store.h"

/// The file of an entry holds its bytes, then its version, and then a checksum of the bytes.
namespace tenon::cache {

/// Each failure is a std::system_error. Without `commit` it leaves no file.
class EntryWriter {
 public:
  explicit EntryWriter(const std::string& stem);
  EntryWriter(const EntryWriter&) = delete;
  EntryWriter& operator=(const EntryWriter&) = delete;
  ~EntryWriter();

  void write(std::string_view bytes);
  /// Puts it in the place of the last version, which those who have mapped it keep.
  void commit(const std::string& version);

 private:
  void write_block();

  std::string stem_;
  std::string draft_path_;
  Descriptor file_;
  std::string block_;
  uint64_t blocks_ = 0;
  uint64_t checksum_ = 0;
};

/// Nothing if there is no file of that version. Throws std::runtime_error for one that is damaged
/// or cannot be used.
std::optional<TableStore::Mapping> map_entry(const std::string& stem, const std::string& version,
                                             size_t threads);

}  // namespace tenon::cache
