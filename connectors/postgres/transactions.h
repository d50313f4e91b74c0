#pragma once

#include <deque>
#include <functional>
#include <string_view>
#include <vector>

#include "connectors/postgres/change_reader.h"
#include "connectors/postgres/held_messages.h"

namespace tenon::io::postgres {

/// Shares the messages of a replication out to its streams, and posts their letters: those of one
/// transaction together, with the changes of build sides before the driving rows.
class Transactions {
 public:
  /// A transaction that outgrows `portion` is posted in parts. `await_room` follows each post.
  Transactions(Mailbox& mailbox, Portion portion, std::function<void()> await_room)
      : mailbox_(mailbox),
        portion_(portion),
        await_room_(std::move(await_room)),
        held_(std::move(portion)) {}

  /// Before anything else. Gives the stream's number.
  size_t add(Subscription subscription, Position start, Warnings& warnings);
  const std::deque<ChangeReader>& readers() const { return readers_; }

  /// Every stream has all that was committed before this; 0 until the snapshot has been read.
  Lsn reached() const;
  /// The same of the streams that have a place; 0 if none has.
  Lsn earliest_place() const;
  /// Whether no stream has part of a transaction.
  bool is_between() const { return reached() >= whole_from_; }

  void take(std::string_view message);
  /// The server has sent all that was committed before `lsn`.
  void pass(Lsn lsn);
  /// The streams without a place have had a snapshot of all that was committed before `lsn`.
  void place_newcomers(Lsn lsn);
  /// The connection is lost. A transaction that was under way will come again.
  void interrupt();
  /// Forgets every place, as a new snapshot needs.
  void start_over();

  /// While it is set, no post is whole.
  void set_behind(bool is_behind) { is_behind_ = is_behind; }
  bool is_behind() const { return is_behind_; }
  /// An event that the replication did not bring.
  void post(size_t stream, runtime::Event event, uint64_t look = 0);
  /// Whether it has come further since the last rows that it posted.
  bool has_passed_in_silence() const { return reached() > last_rows_at_; }

 private:
  bool is_held(const ChangeReader& reader) const;
  void share_out(std::string_view message, bool is_released);
  void commit(Lsn end);
  void flush();
  void post_letters();

  Mailbox& mailbox_;
  Portion portion_;
  std::function<void()> await_room_;
  std::deque<ChangeReader> readers_;
  bool has_build_side_ = false;

  std::vector<Letter> letters_;
  /// Of the messages behind them, and behind the rows that the readers have collected.
  size_t unposted_bytes_ = 0;
  HeldMessages held_;
  /// Just past the commit of the last transaction that has begun.
  Lsn whole_from_ = 0;
  Lsn last_rows_at_ = 0;
  bool is_behind_ = false;
};

}  // namespace tenon::io::postgres
