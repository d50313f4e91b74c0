#include "connectors/files/any_pipe.h"

#include "connectors/files/columnar/columnar_input.h"
#include "connectors/files/text/text_input.h"
#include "connectors/formats/registry/formats.h"

namespace tenon::io {
namespace {

using runtime::Event;
using runtime::EventKind;

/// Chooses the reader once the pipe has something to show.
class Choice {
 public:
  Choice(std::string relation, TextOptions options, std::shared_ptr<Pipe> pipe)
      : relation_(std::move(relation)),
        options_(std::move(options)),
        pipe_(std::move(pipe)),
        input_(open_text_pipe(relation_, options_, pipe_)) {}

  /// Whether the choice has been made. It does not wait.
  bool make() {
    if (made_) {
      return true;
    }
    std::string start;
    const bool ended = top_up(*pipe_->look(), start, kMagicBytes);
    made_ =
        ended || start.size() == kMagicBytes || start.find_first_of("\r\n") != std::string::npos;
    if (const Format* format = made_ ? columnar_format_of(start) : nullptr) {
      input_ = open_columnar_pipe(relation_, options_, *format, pipe_);
    }
    return made_;
  }

  void wait_and_make() {
    while (!make()) {
      pipe_->wait(-1);
    }
  }

  bool is_made() const { return made_; }
  Input& input() const { return *input_; }
  int descriptor() const { return pipe_->descriptor(); }

 private:
  std::string relation_;
  TextOptions options_;
  std::shared_ptr<Pipe> pipe_;
  std::unique_ptr<Input> input_;
  bool made_ = false;
};

/// Gives the heartbeat that a pipe owes at once, and then stands in for the chosen source.
class DeferredSource final : public runtime::Source {
 public:
  DeferredSource(std::shared_ptr<Choice> choice, ReadRequest request)
      : choice_(std::move(choice)), request_(std::move(request)) {}

  std::optional<Event> poll() override {
    if (!std::exchange(opened_, true)) {
      return Event{.kind = EventKind::Heartbeat};
    }
    if (!source_ && choice_->make()) {
      source_ = choice_->input().read(request_);
      source_->poll();  // Its own heartbeat.
    }
    return source_ ? source_->poll() : std::nullopt;
  }

  int wake_descriptor() const override {
    return source_ ? source_->wake_descriptor() : choice_->descriptor();
  }

 private:
  std::shared_ptr<Choice> choice_;
  ReadRequest request_;
  bool opened_ = false;
  std::unique_ptr<runtime::Source> source_;
};

class AnyPipe final : public Input {
 public:
  explicit AnyPipe(std::shared_ptr<Choice> choice) : choice_(std::move(choice)) {}

  Schema infer_columns(bool whole) override {
    choice_->wait_and_make();
    return choice_->input().infer_columns(whole);
  }
  std::unique_ptr<runtime::Source> read(const ReadRequest& request) override {
    if (choice_->is_made()) {
      return choice_->input().read(request);
    }
    return std::make_unique<DeferredSource>(choice_, request);
  }
  bool is_guessed(std::string_view column) const override {
    return choice_->input().is_guessed(column);
  }
  bool is_live() const override { return true; }
  std::vector<std::string> files() const override { return choice_->input().files(); }
  std::string describe() override { return choice_->input().describe(); }

 private:
  std::shared_ptr<Choice> choice_;
};

}  // namespace

std::unique_ptr<Input> open_any_pipe(const std::string& relation, TextOptions options,
                                     std::shared_ptr<Pipe> pipe) {
  return std::make_unique<AnyPipe>(
      std::make_shared<Choice>(relation, std::move(options), std::move(pipe)));
}

}  // namespace tenon::io
