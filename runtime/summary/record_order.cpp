#include "runtime/summary/record_order.h"

#include <bit>
#include <numeric>

#include "common/prefetch.h"
#include "runtime/abi/abi.h"
#include "runtime/exec/cancellation.h"

namespace tenon::runtime {
namespace {

using Records = std::span<OrderedRecord>;

/// Fewer than this are sorted by insertion.
constexpr size_t kFewRecords = 32;

/// Past the end of the key it has zeros. The slack of a block covers the load.
uint64_t word_of(const char* record, size_t depth) {
  const std::string_view key = key_of_record(record);
  const size_t rest = key.size() - std::min(depth, key.size());
  const uint64_t word = rest == 0 ? 0 : std::byteswap(load<uint64_t>(key.data() + depth));
  return rest >= sizeof word ? word : word & ~(UINT64_MAX >> (8 * rest));
}

template <typename KeyOf>
void sort_few(Records records, const KeyOf& key_of) {
  for (size_t next = 1; next < records.size(); ++next) {
    const OrderedRecord moving = records[next];
    size_t place = next;
    for (; place > 0 && key_of(records[place - 1]) > key_of(moving); --place) {
      records[place] = records[place - 1];
    }
    records[place] = moving;
  }
}

/// A stable radix sort, from the highest eight bits in which the words differ.
void sort_by_words(Records records, OrderedRecord* spare) {
  if (records.size() < kFewRecords) {
    sort_few(records, [](const OrderedRecord& each) { return each.word; });
    return;
  }
  uint64_t differences = 0;
  for (const OrderedRecord& each : records) {
    differences |= each.word ^ records[0].word;
  }
  if (differences == 0) {
    return;
  }
  const int shift = std::max(std::bit_width(differences), 8) - 8;
  std::array<size_t, 256> places{};
  for (const OrderedRecord& each : records) {
    ++places[(each.word >> shift) & 0xFF];
  }
  std::exclusive_scan(places.begin(), places.end(), places.begin(), size_t{0});
  for (const OrderedRecord& each : records) {
    spare[places[(each.word >> shift) & 0xFF]++] = each;
  }
  std::copy_n(spare, records.size(), records.begin());
  for (size_t begin = 0; const size_t end : places) {
    if (shift > 0 && end - begin > 1) {
      sort_by_words(records.subspan(begin, end - begin), spare);
    }
    begin = end;
  }
}

/// Records whose keys are alike before `depth`.
struct Tie {
  Records records;
  size_t depth = 0;
};

void load_words(const Tie& tie) {
  constexpr size_t kAhead = 16;
  for (size_t index = 0; index < tie.records.size(); ++index) {
    prefetch(tie.records[std::min(index + kAhead, tie.records.size() - 1)].record + tie.depth);
    tie.records[index].word = word_of(tie.records[index].record, tie.depth);
  }
}

}  // namespace

Counted<OrderedRecord> order_records(const RecordLog& log, const Workspace& workspace) {
  Counted<OrderedRecord> ordered(workspace.account());
  ordered.reserve(log.rows());
  RecordLog::Reader reader(log);
  while (const char* const record = reader.next_record()) {
    ordered.push_back({0, record});
  }
  const Buffer spare(workspace.account(), ordered.size() * sizeof(OrderedRecord));
  Counted<Tie> ties(1, {ordered}, workspace.work_account());
  while (!ties.empty()) {
    const auto [records, depth] = ties.back();
    ties.pop_back();
    // No key is the start of another, so keys that are alike so far all end here or none does.
    if (records.size() < 2 || key_of_record(records[0].record).size() <= depth) {
      continue;
    }
    if (records.size() >= kFrame) {
      check_cancelled(workspace.options());
    }
    load_words({records, depth});
    sort_by_words(records, spare.data<OrderedRecord>());
    for (size_t begin = 0, end = 1; begin < records.size(); begin = end++) {
      while (end < records.size() && records[end].word == records[begin].word) {
        ++end;
      }
      const Records alike = records.subspan(begin, end - begin);
      if (alike.size() >= kFewRecords) {
        ties.push_back({alike, depth + sizeof(uint64_t)});
      } else if (alike.size() > 1) {
        sort_few(alike, [](const OrderedRecord& each) { return key_of_record(each.record); });
      }
    }
  }
  return ordered;
}

RecordMerger::RecordMerger(std::span<const RecordLog> runs) {
  readers_.reserve(runs.size());
  for (const RecordLog& run : runs) {
    readers_.emplace_back(run);
    advance(readers_.size() - 1);
  }
}

void RecordMerger::advance(size_t run) {
  if (const char* const record = readers_[run].next_record()) {
    heap_.push_back({key_of_record(record), record, run});
    std::ranges::push_heap(heap_, is_later);
  }
}

const char* RecordMerger::next() {
  if (given_) {
    advance(*std::exchange(given_, std::nullopt));
  }
  if (heap_.empty()) {
    return nullptr;
  }
  std::ranges::pop_heap(heap_, is_later);
  const Cursor first = heap_.back();
  heap_.pop_back();
  given_ = first.run;
  return first.record;
}

}  // namespace tenon::runtime
