#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/abi/abi.h"
#include "runtime/abi/row_layout.h"

/// A compiled query as the runtime sees it: kernels, and what it must know to call them.
namespace tenon::runtime {

enum class JoinKind : uint8_t { Inner, Left, Semi, Anti };

/// How a key leads to its first row.
enum class Finder : uint8_t { Keyless, Direct, Hash };

/// How the other rows of a key are reached.
enum class Spread : uint8_t {
  Unique,
  Adjacent,
  Linked,
  Versions,
  DisjointRanges,
  OverlappingRanges,
  DisjointNetworks,
  NestedNetworks,
  /// Ranges or networks that change.
  LiveRanges,
};

/// What probe code is specialised for.
struct Access {
  Finder finder = Finder::Hash;
  Spread spread = Spread::Unique;
};

struct ProbeCode {
  size_t side = 0;
  std::string alias;
  JoinKind kind = JoinKind::Inner;
  /// Fills ProbeScratch::heads.
  Kernel find = nullptr;
  /// Walks the spans of the heads. Null if each head is already the match.
  Kernel emit = nullptr;
  /// The keys, by their SQL. `find` leaves their values in Call::values.
  Schema keys;
  std::optional<uint64_t> max_fan_out;
  /// That is 1 because the side is a subquery that stands for one value.
  bool is_scalar_subquery = false;
  /// An outer join that is settled later remembers a match: on the side's row, or on the row of
  /// the source, wherever that is then stored.
  bool marks_stored_row = false;
  bool marks_source_row = false;

  /// What is needed to word a miss, if kernels give Verdicts.
  struct Diagnosis {
    struct Residual {
      std::string text;
      bool is_filter = false;
    };
    std::vector<Residual> residuals;
    std::string range;
    /// Finds keys among the rows that filters removed, if there are filters.
    Kernel find_filtered = nullptr;
    size_t shadow = 0;
    /// A field of the shadow, and the texts that it indexes.
    RowField filter_index;
    uint32_t shadow_stride = 0;
    std::vector<std::string> filters;
  };
  std::optional<Diagnosis> diagnosis;
};

struct UnnestCode {
  std::vector<Type> lists;
  /// A tuple whose lists are all empty or NULL goes on, with NULLs.
  bool keeps_empty = false;
  /// Among the Unnest steps of its pipeline.
  size_t number = 0;
};

struct StepCode {
  enum class Kind : uint8_t { Filter, Await, Probe, Limit, Sieve, Unnest };

  /// A probe that drops each tuple whose value in a driving column is not in TableView::key_bits.
  struct Sifted {
    size_t side = 0;
    size_t column = 0;
    uint32_t width = 0;
  };

  Kind kind = Kind::Filter;
  /// Of a Filter or an Await. That of an Unnest leaves its lists in Call::values.
  Kernel kernel = nullptr;
  /// Of an Await, only its `side`.
  ProbeCode probe;
  /// Of a Sieve: the probes that follow it, in their order. None comes before it.
  std::vector<Sifted> sifted;
  UnnestCode unnest;
  /// A Limit keeps the tuples numbered from `first` to below `last`, by its count in Limits.
  uint64_t first = 0;
  uint64_t last = 0;
  size_t limit_index = 0;
  /// The entries of Call::ids that later steps read, without the one that this step adds.
  std::vector<uint32_t> carried;
};

struct PipelineCode {
  /// The columns of the batch that are read.
  std::vector<size_t> columns;
  std::vector<StepCode> steps;
  size_t limits = 0;
};

struct OutputCode {
  enum class From : uint8_t { Driving, Table, Computed };

  From from = From::Driving;
  Storage storage = Storage::Int32;
  /// The column of the batch, the field of the side, or the entry of Call::values.
  size_t index = 0;
  size_t side = 0;
  /// The side's row may be the miss row.
  bool may_miss = false;
  bool is_varchar = false;
};

/// Where the rows of a pipeline come from.
struct SourceCode {
  enum class Kind : uint8_t {
    Driving,
    Arriving,  ///< The stream that feeds `side`.
    Expired,   ///< The rows that leave `side` without a mark, as that stream's columns.
  };

  Kind kind = Kind::Driving;
  size_t side = 0;
};

/// A pipeline that ends in the query's output.
struct RouteCode {
  SourceCode source;
  PipelineCode pipeline;
  std::vector<OutputCode> outputs;
  /// Null if nothing is computed.
  Kernel project = nullptr;
  size_t computed = 0;
};

struct Routes {
  std::vector<RouteCode> routes;
  /// Keeps the kernels alive.
  std::shared_ptr<const void> machine_code;
};

/// How the rows of a build side are made and kept.
struct SideCode {
  enum class Keeps : uint8_t {
    All,
    Any,  ///< A probe asks only whether the key is there.
    Latest,
    Versions,
  };

  std::string alias;
  PipelineCode pipeline;
  RowLayout layout;
  /// What each field holds. Stored rows are used as they are only while these stay the same.
  std::vector<std::string> field_names;
  Keeps keeps = Keeps::All;
  bool is_on_disk = false;
  /// From a table, it writes the rows to keep. From a stream, it writes one row for each change,
  /// with kPassed and kNullKey.
  Kernel pack = nullptr;

  std::vector<size_t> key_fields;
  std::vector<std::string> key_names;
  /// The only key is an integer that is never NULL.
  bool has_integer_key = false;
  /// Null for a table with an integer key, which the runtime hashes itself.
  KeyKernels key;
  /// A table's keys must be distinct; a stream's are its primary key.
  bool keys_are_unique = false;
  /// The most rows for a key of a table, where each of them would match.
  std::optional<uint64_t> max_rows_for_key;

  /// Of ASOF.
  struct Order {
    /// Null for a table whose time `is_signed_word`.
    EarlierKernel earlier = nullptr;
    size_t time_field = 0;
    bool forward = false;
    bool strict = false;
  };
  std::optional<Order> order;

  /// Two BIGINT fields that order as the bounds do, and include both ends.
  struct Bounds {
    size_t low_field = 0;
    size_t high_field = 0;
    /// Both are compared with one value.
    bool one_point = false;
  };
  std::optional<Bounds> bounds;
  /// An INET that must hold the probe's address.
  std::optional<size_t> network_field;

  /// From a stream: for each of `pipeline.columns`, its field.
  std::vector<size_t> column_fields;
  /// The columns that its filters and keys read.
  std::vector<size_t> deciding_columns;
  /// What a retraction must equal: the primary key, or else the columns. Nothing if the key will
  /// do.
  std::optional<std::vector<size_t>> identity_fields;
  KeyKernels identity;
  bool has_primary_key = false;

  /// Keeps the kernels alive.
  std::shared_ptr<const void> machine_code;
};

}  // namespace tenon::runtime
