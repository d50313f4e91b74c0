#include "connectors/files/text/job_reader.h"

#include <algorithm>
#include <mutex>

#include "connectors/filesystems/file_stream.h"

namespace tenon::io {
namespace {

/// Where the spellings of one file are found.
struct Evidence {
  std::string path;
  std::shared_ptr<const Layout> layout;
  /// The file's first records, if they are at hand.
  std::shared_ptr<const Chunk> sample;
  /// Null if it cannot be read again.
  std::shared_ptr<const ReadableFile> file;
  bool is_known = false;
};

Survey survey_for(const Target& target, bool only_wanted) {
  Survey survey = Survey::of_spellings(target.options);
  for (size_t i = 0; i < target.columns.size(); ++i) {
    if (target.wanted[i] || !only_wanted) {
      survey.watch(target.columns[i], target.inferred && !target.spellings[i].is_given);
    }
  }
  return survey;
}

/// Reads on only while that could settle something.
Survey survey_again(const Target& target, const Evidence& evidence) {
  Survey survey = survey_for(target, !target.inferred);
  // As a file that grows, it never gives a half-written last line.
  auto bytes = std::make_unique<FileStream>(evidence.file, FileStream::kNoLimit, target.live);
  ChunkReader again(std::move(bytes), evidence.path, target.options, &target.columns);
  again.assume(evidence.layout);
  while (const std::shared_ptr<Chunk> more = again.next()) {
    evidence.layout->survey(more.get(), survey);
    if (!survey.in_doubt()) {
      break;
    }
  }
  return survey;
}

std::vector<Spelling> own_spellings(const ReadPlan& plan, const Evidence& evidence) {
  const Target& target = plan.target;
  std::vector<Spelling> spellings(target.columns.size());
  if (evidence.is_known) {
    std::ranges::transform(plan.found, spellings.begin(), &Survey::Found::spelling);
    return spellings;
  }
  const auto take = [&](const Survey& survey) {
    std::ranges::transform(target.columns, spellings.begin(),
                           [&](const Field& column) { return survey.spelling(column.name); });
  };
  Survey survey = survey_for(target, true);
  evidence.layout->survey(evidence.sample.get(), survey);
  // A resumed file must read as it did before, so its start is what counts.
  const bool is_open = !evidence.sample || survey.in_doubt();
  if (evidence.file != nullptr && is_open) {
    take(survey_again(target, evidence));
  } else {
    take(survey);
  }
  return spellings;
}

Target target_for(const ReadPlan& plan, const Evidence& evidence) {
  Target target = plan.target;
  target.path = evidence.path;
  target.spellings = own_spellings(plan, evidence);
  for (size_t i = 0; i < target.spellings.size(); ++i) {
    Spelling& spelling = target.spellings[i];
    spelling.column = i;
    spelling.is_given = plan.target.spellings[i].is_given;
    if (plan.found.empty()) {
      continue;
    }
    const Survey::Found& found = plan.found[i];
    if (spelling.hearsay.mark == 0 && found.delimiter == evidence.layout->delimiter()) {
      spelling.hearsay = found.agreed;
    }
    spelling.hearsay.orders = found.agreed.orders;
  }
  return target;
}

/// Surveys its file when it is first used, which leaves that work to the threads that decode.
class LateDecoder final : public Decoder {
 public:
  LateDecoder(const ReadPlan& plan, Evidence evidence)
      : plan_(plan), evidence_(std::move(evidence)) {}

  Decoded decode(const Chunk& chunk, size_t begin) const override {
    std::unique_lock lock(mutex_);
    if (!decoder_) {
      decoder_ = evidence_.layout->make_decoder(target_for(plan_, evidence_));
      evidence_ = {};
    }
    lock.unlock();
    return decoder_->decode(chunk, begin);
  }

 private:
  const ReadPlan& plan_;
  mutable std::mutex mutex_;
  mutable Evidence evidence_;
  mutable std::unique_ptr<Decoder> decoder_;
};

}  // namespace

JobReader::JobReader(std::unique_ptr<ByteStream> bytes, const std::string& path,
                     const ReadPlan& plan, std::shared_ptr<const ReadableFile> file)
    : plan_(plan),
      file_(std::move(file)),
      chunks_(std::move(bytes), path, plan.target.options, &plan.target.columns) {
  chunks_.limit_chunks(plan.chunk);
  chunks_.keep_sample(true);
}

void JobReader::assume_known() {
  chunks_.assume(plan_.known_layout);
  // What looked like text to inference may have been given a type that has a spelling.
  is_known_ = !plan_.found.empty() && plan_.target.options.types.empty();
  chunks_.keep_sample(!is_known_);
}

Job JobReader::job_for(std::shared_ptr<const Chunk> chunk) {
  if (!decoder_ && !chunk->cut_short) {
    const bool borrows_header = chunk->start.borrows_header;
    Evidence evidence{.path = chunk->start.path,
                      .layout = chunks_.layout(),
                      .sample = chunks_.take_sample(),
                      .file = borrows_header ? nullptr : file_,
                      .is_known = is_known_};
    if (!chunks_.gave_first_chunk() && !borrows_header) {
      evidence.sample = nullptr;
    } else if (!evidence.sample) {
      evidence.sample = chunk;
    }
    decoder_ = std::make_shared<LateDecoder>(plan_, std::move(evidence));
  }
  return {std::move(chunk), decoder_};
}

}  // namespace tenon::io
