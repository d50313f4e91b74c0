#include "connectors/files/text/feed.h"

#include "connectors/filesystems/file_stream.h"
#include "connectors/filesystems/registry/filesystems.h"

namespace tenon::io {
namespace {

class PipeFeed final : public Feed {
 public:
  PipeFeed(std::shared_ptr<Pipe> pipe, ReadPlan plan)
      : pipe_(std::move(pipe)),
        plan_(std::move(plan)),
        reader_(pipe_->consume(), pipe_->name(), plan_, false) {
    reader_.chunks().assume(plan_.known_layout);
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

JobReader::JobReader(std::unique_ptr<ByteStream> bytes, const std::string& path,
                     const ReadPlan& plan, bool rereadable)
    : plan_(plan),
      rereadable_(rereadable),
      chunks_(std::move(bytes), path, plan.target.options, &plan.target.columns) {
  chunks_.limit_chunks(plan.chunk);
  if (plan.target.spellings.empty()) {
    chunks_.keep_sample();
  }
}

Job JobReader::job_for(std::shared_ptr<const Chunk> chunk) {
  if (!decoder_ && !chunk->cut_short) {
    Target target = plan_.target;
    if (target.spellings.empty()) {
      target.spellings = find_spellings(*chunk);
    }
    decoder_ = chunks_.layout()->make_decoder(std::move(target));
  }
  return {std::move(chunk), decoder_};
}

std::vector<Spelling> JobReader::find_spellings(const Chunk& chunk) {
  const Target& target = plan_.target;
  Survey survey(target.options, target.columns, target.wanted);
  // A resumed file must read as it did before, so its start is what counts.
  const bool from_start = chunks_.gave_first_chunk() || !chunk.start.borrowed_header.empty();
  if (const std::shared_ptr<const Chunk> sample = chunks_.take_sample(); from_start) {
    chunks_.layout()->survey(sample ? sample.get() : &chunk, survey);
  }
  if (rereadable_ && chunk.start.borrowed_header.empty() && (!from_start || survey.in_doubt())) {
    const std::string& path = chunk.start.path;
    // As a file that grows, it never gives a half-written last line.
    auto bytes = std::make_unique<FileStream>(filesystem_of(path).open(path), FileStream::kNoLimit,
                                              target.live);
    ChunkReader again(std::move(bytes), path, target.options, &target.columns);
    again.assume(chunks_.layout());
    while (const std::shared_ptr<Chunk> more = again.next()) {
      again.layout()->survey(more.get(), survey);
      if (!survey.in_doubt()) {
        break;
      }
    }
  }
  return survey.spellings(target.columns);
}

std::unique_ptr<Feed> make_pipe_feed(std::shared_ptr<Pipe> pipe, ReadPlan plan) {
  return std::make_unique<PipeFeed>(std::move(pipe), std::move(plan));
}

}  // namespace tenon::io
