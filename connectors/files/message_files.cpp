#include "connectors/files/message_files.h"

#include <deque>
#include <utility>

#include <fmt/format.h>

#include "common/error.h"
#include "common/names.h"
#include "connectors/bytes/byte_scan.h"
#include "connectors/formats/messages/snapshot_wait.h"
#include "connectors/portion.h"

namespace tenon::io {
namespace {

using runtime::Event;
using runtime::EventKind;
using runtime::Origin;

/// The origin of rows that are not one to one with the records of their file.
class RecordOrigin final : public Origin {
 public:
  RecordOrigin(std::shared_ptr<const Origin> records, std::vector<uint32_t> record_of_row)
      : records_(std::move(records)), record_of_row_(std::move(record_of_row)) {}

  runtime::Place place_of(size_t row) const override {
    return records_->place_of(record_of_row_.at(row));
  }
  std::string position_before(size_t row) const override {
    return records_->position_before(row < record_of_row_.size() ? record_of_row_[row]
                                                                 : record_of_row_.back() + 1);
  }

 private:
  std::shared_ptr<const Origin> records_;
  std::vector<uint32_t> record_of_row_;
};

/// Decodes the records that a text source of no columns finds. So globs, compression, `--follow`
/// and positions are those of any other file.
class MessageSource final : public runtime::SourceAdapter {
 public:
  MessageSource(std::unique_ptr<Source> records, std::unique_ptr<MessageDecoder> decoder,
                const ReadRequest& request, const std::string& relation)
      : SourceAdapter(std::move(records)),
        decoder_(std::move(decoder)),
        account_(reading_account(request.host, relation)),
        snapshot_(*decoder_, request, printable(relation)),
        is_followed_(request.follow) {}

  std::optional<Event> poll() override {
    while (ready_.empty()) {
      if (owes_history_end_ && !snapshot_.holds_history()) {
        owes_history_end_ = false;
        return Event{.kind = EventKind::HistoryEnd};
      }
      std::optional<Event> found = inner_->poll();
      if (!found) {
        return std::nullopt;
      }
      const bool is_record = found->kind == EventKind::Rows || found->kind == EventKind::Malformed;
      is_record ? decode(*found) : take_signal(std::move(*found));
    }
    Event event = std::move(ready_.front());
    ready_.pop_front();
    return event;
  }

  std::optional<std::string> position() const override {
    const std::optional<std::string> after_all = inner_->position();
    return after_all && !ready_.empty() ? ready_.front().origin->position_before(0) : after_all;
  }

  /// Time alone may end the wait for a snapshot.
  int wake_descriptor() const override {
    return owes_history_end_ ? -1 : inner_->wake_descriptor();
  }
  bool has_caught_up() const override {
    return ready_.empty() && !owes_history_end_ && inner_->has_caught_up();
  }
  std::string hindrance() const override { return snapshot_.describe(); }

 private:
  void take_signal(Event signal) {
    const bool is_first = !std::exchange(has_begun_, true);
    if (is_first && signal.kind == EventKind::Heartbeat && snapshot_.is_demanded()) {
      // A pipe has no history but that.
      signal.kind = EventKind::HistoryStart;
      owes_history_end_ = true;
    } else if (signal.kind == EventKind::HistoryEnd && is_followed_) {
      owes_history_end_ = true;
      return;
    } else if (signal.kind == EventKind::End || signal.kind == EventKind::HistoryEnd) {
      owes_history_end_ = false;
      if (!std::exchange(has_ended_, true)) {
        snapshot_.note_end();
      }
    }
    ready_.push_back(std::move(signal));
  }

  void decode(const Event& found) {
    const AccountScope scope(account_);
    Messages messages;
    if (found.kind == EventKind::Malformed) {
      // A tombstone is the one record that need not be an object.
      if (trimmed(found.origin->place_of(0).raw) != "null") {
        ready_.push_back(found);
        return;
      }
      messages.add({});
    }
    for (size_t record = 0; found.kind == EventKind::Rows && record < found.batch.rows; ++record) {
      messages.add({.value = found.origin->place_of(record).raw});
    }
    for (Change& change : decoder_->decode(messages)) {
      change.event.origin =
          std::make_shared<RecordOrigin>(found.origin, std::move(change.messages));
      ready_.push_back(std::move(change.event));
    }
  }

  std::unique_ptr<MessageDecoder> decoder_;
  Account account_;
  SnapshotWait snapshot_;
  bool is_followed_;
  bool has_begun_ = false;
  bool has_ended_ = false;
  bool owes_history_end_ = false;
  std::deque<Event> ready_;
};

class MessageInput final : public Input {
 public:
  MessageInput(std::string relation, std::unique_ptr<Input> records, std::string_view format,
               MakeDecoder make_decoder)
      : relation_(std::move(relation)),
        records_(std::move(records)),
        format_(format),
        make_decoder_(std::move(make_decoder)) {}

  Schema infer_columns(bool /*whole*/) override {
    throw Error(
        ErrorKind::Usage,
        fmt::format("{} is {}, whose columns are not inferred", printable(relation_), format_), {},
        "declare them, with the PRIMARY KEY");
  }

  std::unique_ptr<runtime::Source> read(const ReadRequest& request) override {
    std::unique_ptr<MessageDecoder> decoder = make_decoder_(request);
    const ReadRequest records{.follow = request.follow,
                              .skip_history = request.skip_history,
                              .threads = request.threads,
                              .position = request.position,
                              .is_resumable = request.is_resumable,
                              .vitals = request.vitals,
                              .host = request.host};
    return std::make_unique<MessageSource>(records_->read(records), std::move(decoder), request,
                                           relation_);
  }

  bool is_live() const override { return records_->is_live(); }
  std::vector<std::string> files() const override { return records_->files(); }
  std::optional<std::string> look_for_version() override { return records_->look_for_version(); }
  std::expected<std::string, std::string> identify() override { return records_->identify(); }
  std::string describe() override { return std::string(format_); }

 private:
  std::string relation_;
  std::unique_ptr<Input> records_;
  std::string_view format_;
  MakeDecoder make_decoder_;
};

}  // namespace

std::unique_ptr<Input> as_messages(std::string relation, std::unique_ptr<Input> records,
                                   const Format& format, MakeDecoder make_decoder) {
  return std::make_unique<MessageInput>(std::move(relation), std::move(records), format.name,
                                        std::move(make_decoder));
}

}  // namespace tenon::io
