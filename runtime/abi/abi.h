#pragma once

#include <cstddef>
#include <cstdint>

#include "common/call_context.h"
#include "common/column.h"

/// Everything that generated code reads and writes. It reaches each member by `offsetof`.
namespace tenon::runtime {

/// The most tuples in a frame, and the most driving rows in a window.
inline constexpr uint32_t kFrame = 1024;

/// A driving column, from the first row of the window on. Without NULLs, `valid` is kAllValid.
struct ColumnView {
  const char* values = nullptr;
  const uint8_t* valid = nullptr;
  const int32_t* offsets = nullptr;
  /// The offset at which the text of the whole batch ends.
  int32_t text_end = 0;
  /// For plan::Source::as_given: the values are Arrow's views, or decimals of 16 bytes.
  bool is_wide = false;
  /// For strings that are not views: the entry of `offsets` for each row.
  const uint32_t* codes = nullptr;
  const TextPool* pool = nullptr;
};

/// One fixed-width value for each tuple of a frame, side by side. `valid` is as above.
struct KeyArray {
  const char* values;
  const uint8_t* valid;
};

/// A string within a row. A longer one than kInlineBytes lies elsewhere, at `pointer`. A shorter
/// one is followed by zeros, which makes the slot one of Arrow's views.
struct StringSlot {
  static constexpr uint32_t kInlineBytes = 12;

  uint32_t size;
  uint32_t first_inline_bytes;
  const char* pointer;
};

inline constexpr uint32_t kReadableText = 48;
inline constexpr uint32_t kRowsAhead = 32;

/// The rows of one ASOF key, by ascending time.
struct VersionSpan {
  const uint32_t* rows = nullptr;
  uint32_t count = 0;
};

/// A bucket of the hash index is kBucketSlots slots, of which the last fills last. A slot is 0, or
/// holds kSlotTaken, some bits of the hash as a tag, and a row number.
inline constexpr uint32_t kBucketSlots = 8;
inline constexpr uint32_t kSlotTaken = 1U << 31;

class LiveRanges;
class NetworkIndex;
class RangeIndex;
class Timelines;
class VersionMerge;
struct RangeMatches;

struct TableView {
  /// Row 0 is the miss row, in which every field is NULL.
  char* rows = nullptr;
  /// Buckets; or for a direct index one row for each key from `least_key` on, and then a 0.
  /// With versions, a direct index holds the group plus one instead. It is null if every key is
  /// there, and the rows are in the order of their keys.
  const uint32_t* slots = nullptr;
  /// Of buckets, or of keys.
  uint64_t size = 0;
  int64_t least_key = 0;
  /// The bits of a slot that are its row number.
  uint32_t row_mask = 0;
  /// Where there is no key: the first row, or 0.
  uint32_t first_row = 0;
  const VersionSpan* versions = nullptr;
  const RangeIndex* ranges = nullptr;
  const NetworkIndex* networks = nullptr;
  const LiveRanges* live_ranges = nullptr;
  const Timelines* timelines = nullptr;
  /// Of a direct index that filters have thinned: one bit for each slot that has a row.
  const uint32_t* key_bits = nullptr;
  /// It is added to the pointers in rows and in `versions`, which in a mapped table are offsets.
  uintptr_t origin = 0;
  uint32_t stride = 0;
  /// kReadableText bytes can be read from the start of each of its strings.
  bool has_padded_text = false;
  /// Driving rows of this time or later wait, if `waits`.
  int64_t wait_from = 0;
  bool waits = false;
  /// The time that a probe leaves on its key, for a TTL.
  int64_t now = 0;
};

enum class Status : uint32_t {
  Done,
  Full,  ///< Call again to go on.
  Trap,
  FanOut,   ///< More matches than `max_fan_out`.
  Wait,     ///< For a watermark.
  Late,     ///< The tuple needs a version that was dropped.
  Limit,    ///< Never from a kernel, nor are the next.
  Invalid,  ///< The row breaks a rule of its relation.
  Failed,   ///< Something was thrown.
  Cancelled,
};

/// Why a tuple has no match so far. FirstResidual plus `n` is the residual `n`.
enum class Verdict : uint32_t {
  Matched,
  NullKey,
  NoKey,
  NoVersion,
  NoRange,
  Untested,
  FirstResidual
};

/// One computed value for each tuple: its Storage side by side, or a Datum for Bytes.
struct ValueArray {
  alignas(16) char values[kFrame * 16];
  uint8_t valid[kFrame];
};

/// Where the last search among the versions of an ASOF key ended.
struct VersionCursor {
  /// Every time whose order is from `first` to `first + width` has the match `row`, if `group` is
  /// the key's group plus one. Only tables fill these in.
  uint64_t first;
  uint64_t width;
  uint32_t group;
  uint32_t row;
  /// How many versions passed. Any value is safe.
  uint64_t passed;
};

/// A probe's working memory.
struct ProbeScratch {
  static constexpr uint32_t kCursors = 4096;

  uint64_t hashes[kFrame];
  /// What a range's low and high bounds are compared with; or where an address is and its size,
  /// which is 0 for NULL.
  int64_t points[2][kFrame];
  /// The first row of each tuple's key. For a join with at most one match, then that match.
  /// Loops read some past the last, but only to prefetch.
  uint32_t heads[kFrame + kRowsAhead];
  Verdict verdicts[kFrame];
  /// For ASOF: kCursors of them, which keys share by their group's number.
  VersionCursor* cursors;
  /// For ASOF against a table in time order, or else null.
  VersionMerge* merge;
};

/// The arguments and results of a kernel.
struct Call {
  const ColumnView* columns = nullptr;
  /// By side.
  const TableView* const* tables = nullptr;
  /// The frame: `ids[0]` are rows of the window, and `ids[side + 1]` rows of that side. After
  /// those of the sides come, for each Unnest step, places in its `items`.
  const uint32_t* const* ids = nullptr;
  /// For each Unnest step: the elements of each of its lists, and then their places.
  const ValueArray* const* items = nullptr;
  uint32_t count = 0;
  CallContext* context = nullptr;
  /// A kernel gives Full once it has computed this many bytes of strings since `strings_at_pause`.
  size_t string_limit = SIZE_MAX;
  size_t strings_at_pause = 0;

  /// The first tuple that is not done. A kernel that gave Full resumes there.
  uint32_t position = 0;
  /// How many tuples, or rows, it wrote.
  uint32_t produced = 0;
  /// For each tuple written, the input tuple and the build row. Eight more may be overwritten.
  uint32_t* parents = nullptr;
  uint32_t* matches = nullptr;
  /// The most tuples that `emit` may write, up to kFrame.
  uint32_t capacity = kFrame;

  ProbeScratch* scratch = nullptr;
  RangeMatches* range_matches = nullptr;
  /// A probe's keys and then its ASOF time, or a projection's results.
  ValueArray* values = nullptr;

  /// The cursor within a span: the next row or 0, and the tuple's matches so far.
  uint32_t row = 0;
  uint64_t fan_out = 0;
  /// The best of them, where only that one counts.
  uint32_t best_row = 0;
  /// Over the tuples that this call finished.
  uint64_t matched = 0;
  uint64_t unmatched = 0;
  uint64_t max_fan_out = 0;

  /// Where `pack` writes rows. It counts NULL keys in `unmatched`.
  char* packed = nullptr;
  /// The bits that are set in the first eight flag bytes of every row packed.
  uint64_t common_flags = 0;
};

using Kernel = Status (*)(Call* call);

/// A hash starts as the seed. Each word is XORed in, and the halves of its product with the factor
/// are XORed together. The factor is 2^64 over the golden ratio, which spreads consecutive keys.
inline constexpr uint64_t kHashSeed = 0x243F6A8885A308D3;
inline constexpr uint64_t kHashFactor = 0x9E3779B97F4A7C15;

/// Hashing and equality over some fields of stored rows. NULL equals NULL.
struct KeyKernels {
  void (*hash)(const char* rows, const uint32_t* ids, uint32_t count, uint64_t* hashes) = nullptr;
  bool (*same)(const char* left, const char* right) = nullptr;
};

/// Whether the ASOF time of one row is before the other's.
using EarlierKernel = bool (*)(const char* left, const char* right);

// What kernels call.

uint64_t hash_bytes(const char* bytes, uint64_t size);
bool same_bytes(const char* left, uint64_t left_size, const char* right, uint64_t right_size);
/// Fills a StringSlot. A long string is only pointed to.
void pack_bytes(char* slot, const char* bytes, uint64_t size);
/// The first eight bytes as a number that orders as they do.
int64_t order_of_bytes(const char* bytes, uint64_t size);

/// The text of a view that does not hold its own. If it points outside, null, and the call fails.
const char* follow_view(CallContext* context, const TextPool* pool, const char* view);
/// Fails the call for a decimal of 16 bytes that has more digits than its column.
void refuse_decimal(CallContext* context, const Field* column, const char* value);

/// Whether the kernel should pause. See Call::string_limit.
bool has_many_strings(Call* call);

/// Loads a byte of each row, for the cache's sake. Some processors drop most of a burst of
/// prefetches, but every one waits for many loads of a short loop at once.
void touch_rows(const char* rows, uint64_t stride, const uint32_t* ids, uint32_t count);

// The stages of a lookup that do not depend on the query. Each works on a frame's first `count`
// tuples, and leaves its rows in `heads`.

/// Gives the values of a driving column for the rows `ids`. They are copied to `spare` unless those
/// follow each other.
void line_up(const ColumnView* column, uint32_t width, const uint32_t* ids, uint32_t count,
             ValueArray* spare, KeyArray* keys);
/// The keys are signed, and `width` is 4 or 8.
void look_up_directly(const TableView* table, const KeyArray* keys, uint32_t width, uint32_t count,
                      uint32_t* heads);
/// `hash_bytes` of a driving column.
void hash_texts(const ColumnView* column, const uint32_t* ids, uint32_t count, uint64_t* hashes);
/// Finds for each hash some row with its tag, or 0. It prefetches the first `reach` bytes of
/// every second row, and the next loop should prefetch kRowsAhead: both then overlap with memory.
void find_candidates(const TableView* table, const uint64_t* hashes, uint32_t reach, uint32_t count,
                     uint32_t* heads);
void drop_null_keys(const uint8_t* valid, uint32_t count, uint32_t* heads);
/// The same for the NULLs of a driving column, and it adds kSlotTaken to each head whose string at
/// `offset` is not the column's.
void compare_texts(const TableView* table, uint32_t offset, const ColumnView* column,
                   const uint32_t* ids, uint32_t count, uint32_t* heads);

/// Turns the head of each ASOF key into its match, if a merge suits these times. Otherwise it
/// changes nothing and gives false.
bool merge_versions(ProbeScratch* scratch, const KeyArray* times, uint32_t count);

/// The next row after `previous` (0 to begin) whose tag is that of `hash`, or 0.
uint32_t next_candidate(const TableView* table, uint64_t hash, uint32_t previous);

/// Turns each head into the only row whose range can hold the point, or where ranges overlap, into
/// a place for `first_in_range`. Either is 0 if there is none.
void locate_ranges(const TableView* table, ProbeScratch* scratch, uint32_t count);
uint32_t first_in_range(const TableView* table, uint32_t place, int64_t high_point,
                        RangeMatches* matches);
/// Turns each head into the first row whose network holds the address, or unless `gives_rows` into
/// a place for `first_in_network`. Either is 0 if there is none.
void locate_networks(const TableView* table, ProbeScratch* scratch, uint32_t count,
                     bool gives_rows);
uint32_t first_in_network(const TableView* table, uint32_t place, RangeMatches* matches);
/// For a side that a stream feeds: the rows of `head`'s key whose range or network suits the tuple.
uint32_t first_in_live_range(const TableView* table, const ProbeScratch* scratch, uint64_t tuple,
                             RangeMatches* matches);

/// For a two-way side: the rows of `head`'s key, in their order, but only those whose time
/// is at most `before` earlier and `after` later than `time`.
uint32_t first_near_time(const TableView* table, uint32_t head, int64_t time, int64_t before,
                         int64_t after, RangeMatches* matches);
uint32_t next_in_range(RangeMatches* matches);

}  // namespace tenon::runtime
