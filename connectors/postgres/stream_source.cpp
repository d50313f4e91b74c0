#include "connectors/postgres/stream_source.h"

#include <utility>

#include "connectors/postgres/follower.h"

namespace tenon::io::postgres {
namespace {

class StreamSource final : public runtime::Source {
 public:
  StreamSource(std::shared_ptr<Follower> follower, Subscription subscription)
      : follower_(std::move(follower)),
        mailbox_(follower_->mailbox()),
        stream_(follower_->add(std::move(subscription))) {}

  std::optional<runtime::Event> poll() override {
    const ReadRequest& request = subscription().request;
    if (!std::exchange(has_begun_, true)) {
      // Every source of the job is open by now.
      follower_->start();
      const bool has_history = !request.skip_history && !request.position;
      return runtime::Event{.kind = has_history ? runtime::EventKind::HistoryStart
                                                : runtime::EventKind::Heartbeat};
    }
    follower_->warnings().pass_on(request.host.warn);
    return mailbox_.take(stream_);
  }

  int wake_descriptor() const override { return mailbox_.wake_descriptor(stream_); }

  std::optional<std::string> position() const override {
    return follower_->reader(stream_).position_at(mailbox_.cursor(stream_));
  }
  bool can_save() const override { return mailbox_.can_save(stream_); }

  void commit(std::string_view position) override {
    mailbox_.note_saved(stream_,
                        Position::decode(position, subscription().settings.relation).cursor.lsn);
  }

  bool may_lag() const override { return !mailbox_.has_driving_stream(); }
  void look() override { look_ = mailbox_.look(); }
  bool has_caught_up() const override { return mailbox_.has_answered(look_); }
  bool is_within_transaction() const override { return mailbox_.is_within_transaction(); }
  std::string hindrance() const override { return mailbox_.hindrance(); }

 private:
  const Subscription& subscription() const { return follower_->reader(stream_).subscription(); }

  std::shared_ptr<Follower> follower_;
  Mailbox& mailbox_;
  size_t stream_;
  bool has_begun_ = false;
  uint64_t look_ = 0;
};

}  // namespace

std::unique_ptr<runtime::Source> follow_table(const Settings& settings,
                                              const ReadRequest& request) {
  Subscription subscription = subscribe(settings, request);
  Commons alone;
  Commons& commons = request.commons != nullptr ? *request.commons : alone;
  std::shared_ptr<void>& follower = commons["postgres follower " + settings.url];
  if (follower == nullptr) {
    follower = std::make_shared<Follower>(subscription);
  }
  return std::make_unique<StreamSource>(std::static_pointer_cast<Follower>(follower),
                                        std::move(subscription));
}

}  // namespace tenon::io::postgres
