#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "connectors/postgres/slot.h"
#include "connectors/postgres/transactions.h"
#include "runtime/scheduler/clock.h"

namespace tenon::io::postgres {

/// Follows the streams of one database through one slot: a snapshot, and then the changes from
/// exactly that point. It has a thread, so that the server hears of it while the output is blocked.
class Follower {
 public:
  /// `first` is the stream that will be added first.
  explicit Follower(const Subscription& first);
  Follower(const Follower&) = delete;
  Follower& operator=(const Follower&) = delete;
  ~Follower();

  /// Before `start`. Gives the stream's number.
  size_t add(Subscription subscription);
  /// It may be called again.
  void start();

  Mailbox& mailbox() { return mailbox_; }
  Warnings& warnings() { return warnings_; }
  const ChangeReader& reader(size_t stream) const { return transactions_.readers()[stream]; }

 private:
  /// A wish to learn when all that the server held at some moment has been posted.
  struct Look {
    uint64_t number = 0;
    Lsn lsn = 0;
    int64_t last_progress = 0;
  };

  void drop_unsaved_slot();
  void run();
  void connect_and_follow();
  void note_disconnection(const ServerError& error);
  void check_can_reload() const;
  void load();
  void load_newcomers();
  bool lacks_place(size_t stream) const { return reader(stream).cursor().lsn == 0; }
  void copy_tables(const std::string& snapshot);
  void announce_reload();
  void post_history(size_t stream, runtime::Event event);

  [[noreturn]] void follow();
  void note_service(bool is_served);
  void hear(Lsn lsn);
  void tend_look();
  void beat();
  void report();
  void check_stamps(Connection& connection) const;
  /// Does without an answer if only this second connection fails.
  void ask(const std::function<void(Connection&)>& question);

  void await_room();
  void sleep(int64_t until, int socket = -1);
  void tend();
  Tend tender();
  void set_trouble(std::string trouble);

  Settings settings_;
  Account account_;
  /// Empty if the slot is temporary.
  std::string slot_name_;
  Warnings warnings_;
  Mailbox mailbox_;
  Transactions transactions_;
  runtime::SystemClock clock_;

  std::optional<Slot> slot_;
  std::optional<Connection> questions_;
  /// For each stream, whether the query has had any of it, in this run or an earlier one.
  std::vector<bool> is_touched_;
  /// Why the streams cannot go on from where they are, or empty.
  std::string loss_;
  /// Where a slot begins that this run has made, or may have; else 0.
  Lsn made_at_ = 0;
  std::optional<Look> look_;
  uint64_t answered_ = 0;
  Lsn heard_ = 0;

  /// What holds it up. It is said aloud if it lasts.
  std::string trouble_;
  int64_t next_word_ = 0;
  int64_t next_report_ = 0;
  int64_t next_beat_ = 0;
  int64_t next_question_ = 0;
  int64_t pause_ = 0;

  /// One for each stream, or none.
  std::vector<std::shared_ptr<Vitals>> vitals_;
  bool is_owed_ = false;
  std::jthread probe_;

  std::atomic<bool> is_stopped_ = false;
  std::thread thread_;
};

}  // namespace tenon::io::postgres
