#pragma once

#include <map>
#include <optional>
#include <string>

#include "api/c/host_cache.h"
#include "api/c/reading.h"
#include "api/c/rows.h"
#include "driver/query.h"
#include "tenon/tenon.h"

namespace tenon::host {

/// The host's way to run a Reading.
struct Opener {
  tenon_open_fn open = nullptr;
  void* context = nullptr;
};

/// The relations whose rows lie in a file or behind a connector. The library opens neither, so it
/// asks the host's opener. Once the query is compiled, threads may share it.
class Sources {
 public:
  /// `paths` are those that the host gave, by the names of their inputs in lower case.
  /// `cache` may be null.
  Sources(Opener opener, std::map<std::string, std::string> paths,
          std::shared_ptr<HostCache> cache);

  bool has_opener() const { return opener_.open != nullptr; }
  /// Whether the host gave the relation a path, or else left it to the source in the script.
  bool has(const bound::Relation& relation) const;

  /// As Environment::infer_columns. A table that does not drive is read whole, and kept.
  Schema infer_columns(const bound::Relation& relation, bool drives);
  std::optional<uint64_t> count_rows(const bound::Relation& relation) const;

  /// All rows of a table. Null if it only drives, and is better read by each run.
  SharedTable take_table(const driver::Query& query, size_t relation);
  /// Whether the cache may have the sides of a table, so that it is better not taken yet.
  bool may_spare(const driver::Query& query, size_t relation);
  /// For a TableOpener: the `given` rows, which are null for a table that it `may_spare`.
  std::unique_ptr<runtime::Source> open_table(const driver::Query& query, size_t relation,
                                              const driver::TableColumns& columns,
                                              const SharedTable& given, bool is_from_source);
  /// Tells a cache of the tables that it will not be asked for.
  void warn_of_kept_tables(const driver::Query& query) const;
  /// Lets go of what inference has read and no table has taken.
  void forget_rows();
  /// The rows at `path`, or else those of the relation's own source.
  arrow_c::Owned<ArrowArrayStream> open(const driver::Query& query, size_t relation,
                                        std::optional<std::string> path = {}) const;

 private:
  struct Inferred {
    /// As the reader gives them.
    Schema columns;
    /// Null if only a sample was read.
    SharedTable rows;
    std::optional<uint64_t> row_count;
  };
  /// What the cache was told of a table's source before that was first read.
  struct Identified {
    driver::SourceVersion version;
    bool was_read_since = false;
  };

  /// Gives a note for the cache: the columns as they were read, the count of rows, and the columns
  /// for the binder.
  std::string read_to_infer(const bound::Relation& relation, const Reading& reading);
  SharedTable read_table(const bound::Relation& relation, arrow_c::Owned<ArrowArrayStream> rows);
  driver::SourceVersion version_of(const bound::Relation& relation);
  driver::Provenance provenance_of(const bound::Relation& relation, const Reading& reading);

  std::optional<std::string> path_of(const bound::Relation& relation) const;
  /// Whether the query has the relation's columns just as the reader infers them.
  bool is_as_inferred(const bound::Relation& relation) const;
  arrow_c::Owned<ArrowArrayStream> ask(const bound::Relation& relation,
                                       const Reading& reading) const;

  Opener opener_;
  std::map<std::string, std::string> paths_;
  std::shared_ptr<HostCache> cache_;
  /// By the name of the relation. Only a load changes these, and one runs at a time.
  std::map<std::string, Inferred> inferred_;
  std::map<std::string, Identified> identified_;
};

/// Whether the script says where the relation's rows come from.
bool names_source(const bound::Relation& relation);

std::string no_rows_warning(const bound::Relation& table);

}  // namespace tenon::host
