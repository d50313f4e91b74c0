#pragma once

#include <stdexcept>

#include <maxminddb.h>

#include "connectors/formats/columnar/record_file.h"

/// MaxMind's DB format: a binary tree over the bits of an address, whose leaves point to records.
namespace tenon::io::mmdb {

/// What is wrong with the contents. The caller knows which file it was about.
class Damage : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A file that is open in libmaxminddb. That library maps what it opens, and a mapped file that
/// shrinks ends the process, so it is given a copy.
class Database {
 public:
  explicit Database(const RecordBytes& bytes);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database() { MMDB_close(&handle_); }

  const MMDB_s& handle() const { return handle_; }

 private:
  MMDB_s handle_{};
};

}  // namespace tenon::io::mmdb
