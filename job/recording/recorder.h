#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "connectors/formats/lines/json_rows.h"
#include "driver/query.h"
#include "job/files/log_file.h"

namespace tenon::job {

/// Writes `--record`: the lines from which `tenon replay` gives the same rows again.
class Recorder {
 public:
  /// `wall_clock` may be null.
  Recorder(const std::string& path, const driver::Query& query,
           const runtime::WallClock* wall_clock, io::Patience& patience);

  /// As Listener::on_clock and Listener::on_applied.
  void set_clock(int64_t now, bool due);
  void record(size_t port, const runtime::Event& event, size_t begin, size_t end);

  void flush() { file_.flush(); }
  /// Ends a recording whose streams had not ended, so that a replay does not end them either.
  void mark_stop();
  void mark_reload(const std::string& table);

 private:
  struct Stream {
    /// `{"stream":"name"`, and the port if the name alone does not tell it.
    std::string opening;
    Schema columns;
    io::JsonRows rows;
  };

  void write_clock();
  void write_row(const Stream& stream, const runtime::Event& event, size_t row);

  LogFile file_;
  /// The script has one, in which a time without an offset would be read.
  bool has_zone_;
  std::vector<Stream> streams_;
  int64_t now_ = 0;
  int64_t written_time_ = 0;
  std::string line_;
};

}  // namespace tenon::job
