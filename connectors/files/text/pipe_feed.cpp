#include "connectors/files/text/feed.h"

namespace tenon::io {
namespace {

class PipeFeed final : public Feed {
 public:
  PipeFeed(std::shared_ptr<Pipe> pipe, ReadPlan plan)
      : pipe_(std::move(pipe)),
        plan_(std::move(plan)),
        reader_(pipe_->consume(), pipe_->name(), plan_, nullptr) {
    reader_.assume_known();
  }

  bool has_history() const override { return false; }
  std::optional<Job> next_of_history() override { return std::nullopt; }

  std::optional<Job> next_live() override {
    std::shared_ptr<Chunk> chunk = reader_.chunks().next();
    ended_ = reader_.chunks().finished();
    return chunk ? std::optional(reader_.job_for(std::move(chunk))) : std::nullopt;
  }

  bool ended() const override { return ended_; }
  int wake_descriptor() const override { return pipe_->descriptor(); }

 private:
  std::shared_ptr<Pipe> pipe_;
  ReadPlan plan_;
  JobReader reader_;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<Feed> make_pipe_feed(std::shared_ptr<Pipe> pipe, ReadPlan plan) {
  return std::make_unique<PipeFeed>(std::move(pipe), std::move(plan));
}

}  // namespace tenon::io
