#pragma once

#include <cstdint>
#include <expected>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/column_bounds.h"
#include "common/options.h"
#include "common/value.h"
#include "connectors/host.h"
#include "connectors/warnings.h"
#include "runtime/events/source.h"

namespace tenon::io {

class Vitals;

/// What a query does with the rows of a source.
enum class Role : uint8_t {
  /// A table, or `table(s)`: nothing after the history counts.
  History,
  Build,
  Driving,
  /// Either side of a two-way join.
  TwoWay,
};

/// What the inputs that a job starts with have in common, such as a snapshot of their database.
/// Each connector chooses its keys, and knows what they stand for.
using Commons = std::map<std::string, std::shared_ptr<void>>;

struct ReadRequest {
  /// Declared columns are found by name. With `inferred`, they are those of `infer_columns`.
  Schema columns;
  bool inferred = false;
  /// One for each column. The others may be left empty, and need not be converted.
  std::vector<bool> wanted;
  /// As runtime::Port::carried, or empty.
  std::vector<bool> carried;
  /// If set, the source may leave out rows that lie outside them.
  BoundsSource bounds;
  /// Waits for appended rows instead of ending.
  bool follow = false;
  /// `seek_to = 'latest'`.
  bool skip_history = false;
  size_t threads = 1;
  /// Resumes from a Source::position.
  std::optional<std::string> position;
  /// A position will be saved, so the source learns now how to know its files again.
  bool is_resumable = false;
  /// The folder in which it is saved.
  std::string checkpoint;
  /// Files of which the query needs no row. See Input::path_values.
  std::set<std::string> skipped_files;
  /// For a source of several partitions, which must keep a watermark for each.
  std::optional<size_t> watermark_column;
  int64_t watermark_delay = 0;
  std::optional<int64_t> idle_timeout;
  std::optional<int64_t> max_time_jump;
  /// For formats of change data.
  std::vector<size_t> primary_key;
  /// The query stores its rows, and could take no update or delete of them.
  bool append_only = false;
  /// A driving row may wait for rows of it that are yet to come.
  bool is_awaited = false;
  Role role = Role::History;
  /// Null once the job has started. It is good only during Input::read.
  Commons* commons = nullptr;
  /// Null unless someone watches how the stream is doing.
  std::shared_ptr<Vitals> vitals;
  Host host;

  bool is_stored() const { return role == Role::History || role == Role::Build; }
};

/// The values that every row of a file has because of its path.
struct PathValues {
  /// Places among the columns that were asked about.
  std::vector<size_t> columns;
  /// For each of `groups`, the files that have its values.
  std::vector<std::vector<std::string>> files;
  std::vector<std::vector<Value>> groups;
};

/// A place that rows come from. A file can be read any number of times; a pipe only once.
class Input {
 public:
  virtual ~Input() = default;

  /// The columns, without the `op_column`: from the whole input, or else from a sample. One that
  /// has shown no value may have the type Null, and must be given another before it is read.
  virtual Schema infer_columns(bool whole) = 0;

  /// The names of the inferred columns that the source itself holds to be a primary key.
  virtual std::vector<std::string> infer_primary_key() { return {}; }

  /// Whether the type of this inferred column is a guess from how its text looks.
  virtual bool is_guessed(std::string_view /*column*/) const { return false; }

  /// About how many rows it has, if it can tell without reading them. It has `columns` columns.
  virtual std::optional<uint64_t> guess_rows(size_t /*columns*/) { return std::nullopt; }
  /// Whether it may heed ReadRequest::bounds.
  virtual bool uses_bounds() const { return false; }

  virtual PathValues path_values(const Schema& /*columns*/) const { return {}; }

  virtual std::unique_ptr<runtime::Source> read(const ReadRequest& request) = 0;

  /// Whether its rows pass only once: standard input, a FIFO, a topic.
  virtual bool is_live() const = 0;

  /// Whether other processes take a share of its rows, so that no checkpoint can rewind it.
  virtual bool is_shared() const { return false; }

  /// The files or the topic behind it, which no output may overwrite.
  virtual std::vector<std::string> files() const = 0;

  /// Looks at a table's source again. What it gives differs once a new reading may give other rows;
  /// it is nothing for a source that cannot be read again. One thread may call it again and again.
  virtual std::optional<std::string> look_for_version() { return std::nullopt; }

  /// What tells the rows that it gives from any others that its source has had, in any process, if
  /// the source is still as it was when it was opened. Otherwise the reason. See Opening::settles.
  virtual std::expected<std::string, std::string> identify() {
    return std::unexpected("its source has no version that could be told without reading it");
  }

  /// What was detected, for `explain`: `csv, delimiter ';', header on line 3`.
  virtual std::string describe() = 0;
};

/// What an input is told beside its options.
struct Opening {
  TypeOptions types;
  Warn warn = [](std::string_view /*message*/) {};
  /// A job is resumed, so all its files may have been deleted.
  bool is_resumed = false;
  /// It is followed and has declared columns, so it may begin without a file.
  bool waits_for_files = false;
  bool is_stream = false;
  /// It is to be identified, so it waits a moment for a file that has only just been written.
  bool settles = false;
  /// Ends a wait for a server with runtime::Cancelled. Any thread may ask, while the input lasts.
  std::function<bool()> wants_stop = [] { return false; };
};

/// Opens `options["path"]`: files, folders, globs, a FIFO, or `-`; or else `options["connector"]`.
/// `relation` names it in errors. An option that no connector knows is an error.
std::unique_ptr<Input> open_input(const std::string& relation, const Options& options,
                                  const Opening& opening = {});

}  // namespace tenon::io
