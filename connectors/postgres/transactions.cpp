#include "connectors/postgres/transactions.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "connectors/postgres/wire.h"

namespace tenon::io::postgres {

size_t Transactions::add(Subscription subscription, Position start, Warnings& warnings) {
  has_build_side_ |= !subscription.gives_output();
  const size_t stream = mailbox_.add({.gives_output = subscription.gives_output(),
                                      .is_awaited = subscription.request.is_awaited,
                                      .start = start.cursor});
  readers_.emplace_back(stream, std::move(subscription), std::move(start), letters_, warnings);
  last_rows_at_ = reached();
  return stream;
}

Lsn Transactions::reached() const {
  return std::ranges::min(readers_ | std::views::transform(&ChangeReader::cursor)).lsn;
}

Lsn Transactions::earliest_place() const {
  Lsn earliest = 0;
  for (const ChangeReader& reader : readers_) {
    const Lsn lsn = reader.cursor().lsn;
    earliest = lsn != 0 && (earliest == 0 || lsn < earliest) ? lsn : earliest;
  }
  return earliest;
}

bool Transactions::is_held(const ChangeReader& reader) const {
  return has_build_side_ && reader.subscription().gives_output();
}

void Transactions::take(std::string_view message) {
  using pgoutput::Tag;
  Wire in(message);
  const auto tag = static_cast<Tag>(in.letter());
  if (tag == Tag::Begin) {
    const auto commit = in.number<Lsn>();
    whole_from_ = std::max(whole_from_, commit + 1);
    for (ChangeReader& reader : readers_) {
      reader.begin(commit);
    }
  } else if (tag == Tag::Commit) {
    // Its flags, and where its record begins.
    in.bytes(1 + sizeof(Lsn));
    commit(in.number<Lsn>());
  } else {
    share_out(message, false);
  }
}

void Transactions::share_out(std::string_view message, bool is_released) {
  for (ChangeReader& reader : readers_) {
    if (!pgoutput::is_about(message, reader.subscription().shape.oid)) {
      continue;
    }
    if (is_held(reader) == is_released) {
      reader.read(message);
      unposted_bytes_ += message.size();
    } else if (!is_released) {
      // Beside build sides, only one stream gives output.
      held_.add(message);
    }
  }
  if (unposted_bytes_ > portion_.bytes()) {
    post_letters();
  }
}

void Transactions::commit(Lsn end) {
  flush();
  held_.release([this](std::string_view message) { share_out(message, true); });
  for (ChangeReader& reader : readers_) {
    reader.pass(end);
  }
  post_letters();
}

void Transactions::pass(Lsn lsn) {
  if (!is_between()) {
    return;
  }
  for (ChangeReader& reader : readers_) {
    reader.pass(lsn);
  }
  post_letters();
}

void Transactions::place_newcomers(Lsn lsn) {
  for (ChangeReader& reader : readers_) {
    if (reader.cursor().lsn == 0) {
      reader.pass(lsn);
    }
  }
  post_letters();
}

void Transactions::interrupt() {
  flush();
  held_.clear();
}

void Transactions::start_over() {
  std::ranges::for_each(readers_, &ChangeReader::start_over);
  letters_.clear();
  whole_from_ = 0;
}

void Transactions::post(size_t stream, runtime::Event event, uint64_t look) {
  letters_.push_back({stream, std::move(event), readers_[stream].cursor(), look});
  post_letters();
}

void Transactions::flush() {
  std::ranges::for_each(readers_, &ChangeReader::flush);
}

void Transactions::post_letters() {
  flush();
  unposted_bytes_ = 0;
  if (std::ranges::any_of(letters_, [](const Letter& letter) {
        return letter.event.kind == runtime::EventKind::Rows;
      })) {
    last_rows_at_ = reached();
  }
  const auto cursors =
      readers_ | std::views::transform(&ChangeReader::cursor) | std::ranges::to<std::vector>();
  mailbox_.post(std::exchange(letters_, {}), cursors, !is_behind_ && is_between());
  await_room_();
}

}  // namespace tenon::io::postgres
