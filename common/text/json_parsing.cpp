// Parses JSON with simdjson, and keeps what it made of recent texts.

#include <array>
#include <bit>
#include <new>
#include <vector>

#include <simdjson.h>

#include "common/budget.h"
#include "common/limits.h"
#include "common/text/json_mending.h"
#include "common/text/json_node.h"

namespace tenon {
namespace {

using Parsed = std::expected<JsonNode, const char*>;

static_assert(limits::kNesting == 200, "kDeepJson names the limit");

/// The most memory that simdjson takes for each byte of a text.
constexpr size_t kParserBytesForAByte = 16;

class JsonParser {
 public:
  /// The node lasts until the next call. SIMDJSON_PADDING bytes after `text` can be read.
  Parsed parse(std::string_view text) {
    simdjson::error_code error = run(text, false);
    is_mended_ = error != simdjson::SUCCESS && error != simdjson::DEPTH_ERROR;
    if (is_mended_) {
      error = run(mend_json(text), true);
    }
    if (error != simdjson::SUCCESS) {
      return std::unexpected(error == simdjson::DEPTH_ERROR ? kDeepJson : kMalformedJson);
    }
    return JsonNode(tape(), strings(), is_mended_);
  }

  bool is_mended() const { return is_mended_; }
  const uint64_t* tape() const { return parser_.doc.tape.get(); }
  const char* strings() const {
    return reinterpret_cast<const char*>(parser_.doc.string_buf.get());
  }

 private:
  simdjson::error_code run(std::string_view text, bool needs_padding) {
    // simdjson would pass over a byte order mark, which DuckDB refuses.
    if (text.starts_with("\xEF\xBB\xBF")) {
      return simdjson::TAPE_ERROR;
    }
    simdjson::error_code error = simdjson::SUCCESS;
    if (text.size() >= parser_.capacity()) {
      error = parser_.allocate(std::max<size_t>(text.size(), 1024), limits::kNesting + 1);
    }
    if (error == simdjson::SUCCESS) {
      error = parser_.parse(text.data(), text.size(), needs_padding).error();
    }
    if (error == simdjson::MEMALLOC) {
      throw std::bad_alloc();
    }
    return error;
  }

  simdjson::dom::parser parser_;
  bool is_mended_ = false;
};

/// Texts with their tapes in a ring. One is looked for by the address that it came from, and known
/// by its bytes.
class RecentTexts {
 public:
  static constexpr size_t kLongest = size_t{16} << 10;

  Parsed parse(std::string_view text) {
    uint64_t& slot = slots_[(reinterpret_cast<uintptr_t>(text.data()) / 32) % slots_.size()];
    // An older entry might not outlast the next two.
    if (slot != 0 && end_ - slot < kWords - (3 * kMostWords) && entry_at(slot).text() == text) {
      return entry_at(slot).node();
    }
    if (kWords - (end_ % kWords) < kMostWords) {
      end_ += kWords - (end_ % kWords);
    }
    Entry& entry = *new (&ring_[end_ % kWords]) Entry{.size = static_cast<uint32_t>(text.size())};
    text.copy(entry.bytes(), text.size());
    if (const Parsed parsed = parser_.parse(entry.text()); !parsed) {
      return parsed;
    }
    slot = end_;
    end_ += entry.take_tape(parser_);
    return entry.node();
  }

 private:
  static constexpr size_t kWords = (size_t{2} << 20) / sizeof(uint64_t);
  /// Of one entry, with the padding that simdjson reads.
  static constexpr size_t kMostWords = 2 * kLongest;

  static constexpr size_t words_for(size_t bytes) { return (bytes + 7) / sizeof(uint64_t); }

  /// Its text, its tape and its strings follow it.
  struct Entry {
    uint32_t size = 0;
    uint32_t tape_words : 31 = 0;
    uint32_t is_mended : 1 = 0;

    char* bytes() { return reinterpret_cast<char*>(this + 1); }
    std::string_view text() { return {bytes(), size}; }
    uint64_t* tape() { return reinterpret_cast<uint64_t*>(this + 1) + words_for(size); }
    char* strings() { return reinterpret_cast<char*>(tape() + tape_words); }
    JsonNode node() { return {tape(), strings(), is_mended != 0}; }

    /// Gives its whole size in words.
    size_t take_tape(const JsonParser& parser) {
      tape_words = static_cast<uint32_t>(parser.tape()[0]);
      is_mended = parser.is_mended() ? 1 : 0;
      std::memcpy(tape(), parser.tape(), tape_words * sizeof(uint64_t));
      const size_t string_bytes = end_of_strings(parser.strings());
      std::memcpy(strings(), parser.strings(), string_bytes);
      return 1 + words_for(size) + tape_words + words_for(string_bytes);
    }

    size_t end_of_strings(const char* all) {
      const uint64_t* last = nullptr;
      for (const uint64_t *word = tape(), *end = word + tape_words; word < end; ++word) {
        const auto tag = static_cast<char>(*word >> 56);
        last = tag == '"' ? word : last;
        word += tag == 'l' || tag == 'u' || tag == 'd' ? 1 : 0;
      }
      if (last == nullptr) {
        return 0;
      }
      const std::string_view text = JsonNode(last, all, false, 0).text();
      return text.data() + text.size() - all;
    }
  };
  static_assert(sizeof(Entry) == sizeof(uint64_t));

  Entry& entry_at(uint64_t place) { return *reinterpret_cast<Entry*>(&ring_[place % kWords]); }

  JsonParser parser_;
  std::unique_ptr<uint64_t[]> ring_ = std::make_unique_for_overwrite<uint64_t[]>(kWords);  // NOLINT
  /// Places count all the words so far.
  std::vector<uint64_t> slots_ = std::vector<uint64_t>(size_t{1} << 15);
  uint64_t end_ = 1;
};

struct LongText {
  explicit LongText(std::string_view source)
      : memory(Account::current(), source.size() * kParserBytesForAByte),
        text(source),
        parsed(parser.parse(text)) {}

  Reservation memory;
  simdjson::padded_string text;
  JsonParser parser;
  Parsed parsed;
};

Parsed parse_long(std::string_view text, std::shared_ptr<void>& holder) {
  if (holder == nullptr || std::string_view(static_cast<LongText*>(holder.get())->text) != text) {
    holder.reset();
    holder = std::make_shared<LongText>(text);
  }
  return static_cast<LongText*>(holder.get())->parsed;
}

}  // namespace

Parsed parse_json(std::string_view text, std::shared_ptr<void>& holder) {
  if (text.size() > RecentTexts::kLongest) {
    return parse_long(text, holder);
  }
  thread_local RecentTexts recent;
  return recent.parse(text);
}

}  // namespace tenon
