#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <optional>
#include <string>

#include "connectors/files/columnar/columnar_files.h"
#include "connectors/files/columnar/scan_position.h"
#include "connectors/files/sets/lookout.h"

namespace tenon::io {

/// Which columnar files are yet to be read, and from which row. A file is known by its
/// fingerprint, so one that is renamed is not read again, and one that is done may be deleted.
class Agenda {
 public:
  struct Item {
    ListedFile file;
    /// What an earlier reading gave, if there was one.
    std::optional<FileProgress> begun;
  };

  /// Throws error[checkpoint] if a file has changed since the request's position.
  Agenda(const ColumnarFiles& files, const ReadRequest& request);

  /// Nothing if there is none for now.
  std::optional<Item> take();
  size_t left() const { return queue_.size(); }
  /// Tells how far the file that was taken last has been read.
  void put_back(const FileStatus& status, const FileProgress& progress);
  /// For a followed set: looks for new files, if that is due or `is_urgent`.
  void look(bool is_urgent);

  /// Its current file is the scan's to set.
  ScanPosition& position() { return position_; }

 private:
  using Clock = std::chrono::steady_clock;

  struct Known {
    FileProgress progress;
    /// As it was when it was last tried.
    FileStatus status;
    bool was_fresh = false;
    std::optional<Clock::time_point> lost_at;
  };
  using KnownFiles = std::multimap<std::string, Known>;

  std::vector<FileProgress> migrate(const FirstScanPosition& saved) const;
  void reconcile(const std::vector<ListedFile>& listed, bool is_restart);
  bool continues(const ListedFile& file, const FileProgress& progress) const;
  void adopt(const ListedFile& file, Known known, KnownFiles& kept);
  void give_up(KnownFiles& kept, bool is_restart);

  const ColumnarFiles& files_;
  std::optional<FileSet> set_;
  std::optional<Lookout> lookout_;
  std::deque<Item> queue_;
  /// By path: those that have been begun.
  KnownFiles known_;
  ScanPosition position_;
};

}  // namespace tenon::io
