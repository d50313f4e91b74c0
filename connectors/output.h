#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "common/column.h"
#include "connectors/host.h"

namespace tenon::io {

/// Thrown when the reader of a pipe has gone, which ends a run quietly.
struct OutputClosed {};

struct WriteRequest {
  /// Empty or `-` for standard output; `kafka://...` for a topic; `s3://...` for an object.
  std::string path;
  /// table, csv, tsv, ndjson, parquet or arrow; empty to follow the path or the terminal.
  std::string format;
  Schema columns;
  /// The file appears at `finish`, whole, or not at all. Otherwise it grows in place.
  bool atomic = true;
  /// Goes on from a Sink::sync: the file is cut back to this length.
  std::optional<uint64_t> resume_at;
  bool escape_formulas = false;
  size_t threads = 1;
  Host host;
};

class Sink {
 public:
  /// Without `finish`, an atomic output leaves no trace.
  virtual ~Sink() = default;

  /// Blocks while the reader is slow.
  virtual void write(const Batch& batch) = 0;
  /// Hands everything so far to the reader.
  virtual void flush() = 0;
  /// Makes everything so far durable, and returns the length of the output.
  virtual uint64_t sync() = 0;
  /// The same for a file that can be resumed, but the caller syncs it.
  virtual uint64_t write_out() { return sync(); }
  /// Whether a later run can cut the output back to a length that `sync` gave.
  virtual bool can_resume() const = 0;
  virtual void finish() = 0;
};

/// The format that the request asks for, or that its path implies; "" if neither says.
std::string output_format(const WriteRequest& request);

/// Whether its rows are written as JSON.
bool is_json_output(const WriteRequest& request);

/// The form of VARCHAR columns that its sink takes beside offsets.
TextForm text_form_for(const WriteRequest& request);

std::unique_ptr<Sink> open_output(const WriteRequest& request);

/// Whether an output is meant as a URL, even if it is mistyped, and is no file on a filesystem such
/// as S3. No message may show such a text, since it may hold a password.
bool looks_like_url(std::string_view output);

}  // namespace tenon::io
