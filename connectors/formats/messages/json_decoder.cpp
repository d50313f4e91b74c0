#include <numeric>
#include <utility>

#include "connectors/formats/json/row_decoder.h"
#include "connectors/formats/messages/formats.h"

namespace tenon::io {
namespace {

using runtime::EventKind;

constexpr const char* kTombstoneFault =
    "the message has no value; if that deletes its key, say format = 'upsert-json'";

/// Reads values a column at a time, as the records of a file are read.
class JsonMessageDecoder final : public MessageDecoder {
 public:
  JsonMessageDecoder(Target target, Warn warn)
      : target_(std::move(target)), warn_(std::move(warn)) {}

  void assume(std::span<const Survey::Found> found) override {
    target_.inferred = true;
    for (size_t i = 0; i < target_.columns.size(); ++i) {
      target_.keys.push_back(target_.columns[i].name);
      for (const Survey::Found& column : found) {
        if (column.field.name == target_.columns[i].name) {
          target_.keys[i] = column.key;
          target_.spellings[i] = column.spelling;
        }
      }
      target_.spellings[i].column = i;
    }
  }

  std::vector<Change> decode(const Messages& messages) override {
    std::vector<Change> changes;
    for (size_t first = 0; first < messages.size();) {
      const Chunk& values = messages.values();
      Decoded run = JsonRowDecoder::decode(target_, values, values.index()[2 * first]);
      size_t row = 0;
      for (Fault& fault : run.faults) {
        add_rows(run, first, row, fault.row, changes);
        const auto message = static_cast<uint32_t>(first + fault.row);
        std::string words = messages[message].value ? std::move(fault.message) : kTombstoneFault;
        changes.push_back({{.kind = EventKind::Malformed, .fault = std::move(words)}, {message}});
        row = fault.row + 1;
      }
      add_rows(run, first, row, run.records.size(), changes);
      first += run.records.size();
    }
    if (target_.inferred) {
      target_.options.warnings->pass_on(warn_);
    }
    return changes;
  }

 private:
  /// `first` is the message of the run's row 0.
  static void add_rows(const Decoded& run, size_t first, size_t begin, size_t end,
                       std::vector<Change>& changes) {
    if (begin == end) {
      return;
    }
    Change& change = changes.emplace_back();
    change.event = {.kind = EventKind::Rows, .batch = run.batch.slice(begin, end - begin)};
    if (!run.ops.empty()) {
      change.event.ops.assign(run.ops.data() + begin, run.ops.data() + end);
    }
    change.messages.resize(end - begin);
    std::iota(change.messages.begin(), change.messages.end(), first + begin);
  }

  Target target_;
  Warn warn_;
};

}  // namespace

std::unique_ptr<MessageDecoder> make_json_decoder(const std::string& relation,
                                                  const ReadRequest& request,
                                                  const std::string& op_column) {
  Target target{.relation = relation,
                .options = {.op_column = op_column},
                .columns = request.columns,
                .wanted = request.wanted,
                .path = relation,
                .live = true};
  target.wanted.resize(target.columns.size(), true);
  target.spellings.resize(target.columns.size());
  return std::make_unique<JsonMessageDecoder>(std::move(target), request.host.warn);
}

}  // namespace tenon::io
