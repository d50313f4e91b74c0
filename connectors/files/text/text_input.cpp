#include "connectors/files/text/text_input.h"

#include <algorithm>
#include <chrono>

#include <fmt/format.h>

#include "common/error.h"
#include "common/names.h"
#include "connectors/files/text/read_ahead.h"
#include "connectors/files/text/text_source.h"
#include "connectors/filesystems/file_stream.h"
#include "connectors/filesystems/registry/filesystems.h"

namespace tenon::io {
namespace {

using Clock = std::chrono::steady_clock;

/// DuckDB's sample, but bounded in bytes too.
constexpr size_t kSampleRows = 20'480;
constexpr size_t kSampleBytes = size_t{16} << 20;
/// How long after its first byte a pipe may take to fill the sample.
constexpr auto kSampleTime = std::chrono::milliseconds(100);
/// A chunk of short fields takes several times its size as an index and as columns.
constexpr size_t kChunkCopies = 4;

/// What files and pipes share: inference, and the plan that follows from it.
class TextInput : public Input {
 public:
  TextInput(std::string relation, TextOptions options)
      : relation_(std::move(relation)), options_(std::move(options)) {}

  Schema infer_columns(bool whole) override {
    if (!survey_ || (whole && !surveyed_whole_)) {
      auto survey = std::make_unique<Survey>(options_);
      surveyed_bytes_ = 0;
      surveyed_whole_ = whole;
      run_survey(*survey);
      survey_ = std::move(survey);
    }
    Schema columns = survey_->schema();
    if (columns.empty()) {
      throw Error(
          ErrorKind::Input,
          fmt::format("{} {}, so the columns of {} cannot be inferred", printable(source_name()),
                      survey_->rows == 0 ? "is empty" : "holds no JSON object with a key",
                      printable(relation_)),
          {}, fmt::format("declare them: CREATE TABLE {} (...)", printable(relation_)));
    }
    return columns;
  }

 protected:
  virtual void run_survey(Survey& survey) = 0;
  virtual std::string source_name() const = 0;

  bool wants_more(const Survey& survey) const {
    return surveyed_whole_ || (survey.rows < kSampleRows && surveyed_bytes_ < kSampleBytes) ||
           (!is_live() && survey.in_doubt());
  }

  /// Surveys records for as long as they are ready and wanted.
  void survey_ready(ChunkReader& reader, Survey& survey) {
    while (wants_more(survey)) {
      const std::shared_ptr<Chunk> chunk = reader.next();
      if (reader.layout()) {
        reader.layout()->survey(chunk.get(), survey);
      }
      if (!chunk) {
        break;
      }
      surveyed_bytes_ += chunk->size;
    }
    const std::string path = reader.mark().path;
    if (reader.layout() && (!known_layout_ || known_path_ == path)) {
      known_layout_ = reader.layout();
      known_path_ = path;
      description_ = reader.describe();
    }
  }

  ReadPlan plan_for(const ReadRequest& request, size_t threads) const {
    const Thresholds& thresholds = request.host.thresholds;
    ReadPlan plan{.target = {.relation = relation_,
                             .options = options_,
                             .columns = request.columns,
                             .wanted = request.wanted,
                             .inferred = request.inferred,
                             .live = request.follow || is_live(),
                             .most_faults = thresholds.notes},
                  .chunk = {reading_account(request.host, relation_), thresholds.chunk_bytes,
                            kChunkCopies * ReadAhead::depth_for(threads)}};
    plan.target.wanted.resize(request.columns.size(), true);
    if (request.inferred && survey_) {
      plan.target.spellings = survey_->spellings(request.columns);
      plan.known_path = known_path_;
      plan.known_layout = known_layout_;
    }
    return plan;
  }

  std::string relation_;
  TextOptions options_;
  std::unique_ptr<Survey> survey_;
  bool surveyed_whole_ = false;
  std::string description_ = "empty";

 private:
  size_t surveyed_bytes_ = 0;
  std::string known_path_;
  std::shared_ptr<const Layout> known_layout_;
};

class TextFiles final : public TextInput {
 public:
  TextFiles(std::string relation, TextOptions options, std::vector<ListedFile> files)
      : TextInput(std::move(relation), std::move(options)), files_(std::move(files)) {}

  std::unique_ptr<runtime::Source> read(const ReadRequest& request) override {
    if (!request.inferred) {
      declared_ = request.columns;
    }
    const ReadPlan plan = plan_for(request, request.threads);
    const AccountScope scope(plan.chunk.account);
    return make_text_source(make_file_feed(files_, plan, request), request.threads, plan.chunk);
  }

  bool is_live() const override { return false; }

  std::vector<std::string> files() const override {
    std::vector<std::string> paths(files_.size());
    std::ranges::transform(files_, paths.begin(), &ListedFile::path);
    return paths;
  }

  std::string describe() override {
    const std::string count = files_.size() > 1 ? fmt::format("{} files, ", files_.size()) : "";
    if (survey_) {
      return count + description_ + survey_->describe();
    }
    try {
      ChunkReader reader = open(files_.front().path, declared_ ? &*declared_ : nullptr);
      Survey survey(options_);
      if (const std::shared_ptr<Chunk> chunk = reader.next()) {
        reader.layout()->survey(chunk.get(), survey);
      }
      return count + reader.describe() + survey.describe();
    } catch (const Error& error) {
      // Declared columns may yet settle it; if they do not, reading reports it.
      return fmt::format("{}text of unclear layout ({})", count, error.message());
    }
  }

 private:
  ChunkReader open(const std::string& path, const Schema* declared) const {
    auto bytes =
        std::make_unique<FileStream>(filesystem_of(path).open(path), FileStream::kNoLimit, false);
    return {std::move(bytes), path, options_, declared};
  }

  void run_survey(Survey& survey) override {
    for (size_t i = 0; i < files_.size() && wants_more(survey); ++i) {
      ChunkReader reader = open(files_[i].path, nullptr);
      survey_ready(reader, survey);
    }
  }

  std::string source_name() const override { return options_.path; }

  std::vector<ListedFile> files_;
  std::optional<Schema> declared_;
};

/// Waits for a pipe's writer: for ever if all of it is wanted, else until the sample's time is up.
class PatientStream final : public ByteStream {
 public:
  PatientStream(Pipe& pipe, bool whole) : pipe_(pipe), bytes_(pipe.look()), whole_(whole) {}

  Got read(char* out, size_t room) override {
    Got got = bytes_->read(out, room);
    while (got.bytes == 0 && !got.ended && pipe_.wait(milliseconds_left())) {
      got = bytes_->read(out, room);
    }
    if (!deadline_ && !whole_) {
      deadline_ = Clock::now() + kSampleTime;
    }
    return got;
  }

 private:
  int milliseconds_left() const {
    if (!deadline_) {
      return -1;
    }
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(*deadline_ - Clock::now());
    return static_cast<int>(std::max<int64_t>(left.count(), 0));
  }

  Pipe& pipe_;
  std::unique_ptr<ByteStream> bytes_;
  bool whole_;
  std::optional<Clock::time_point> deadline_;
};

class TextPipe final : public TextInput {
 public:
  TextPipe(std::string relation, TextOptions options, std::shared_ptr<Pipe> pipe)
      : TextInput(std::move(relation), std::move(options)), pipe_(std::move(pipe)) {}

  std::unique_ptr<runtime::Source> read(const ReadRequest& request) override {
    const ReadPlan plan = plan_for(request, 1);
    return make_text_source(make_pipe_feed(pipe_, plan), 1, plan.chunk);
  }

  bool is_live() const override { return true; }

  std::vector<std::string> files() const override {
    return options_.path == "-" ? std::vector<std::string>{} : std::vector{options_.path};
  }

  std::string describe() override {
    return survey_ ? description_ + survey_->describe() : "a pipe, not yet read";
  }

 private:
  void run_survey(Survey& survey) override {
    ChunkReader reader(std::make_unique<PatientStream>(*pipe_, surveyed_whole_), pipe_->name(),
                       options_, nullptr);
    survey_ready(reader, survey);
    while (survey.rows == 0 && !reader.finished() && wants_more(survey)) {
      pipe_->wait(-1);
      survey_ready(reader, survey);
    }
  }

  std::string source_name() const override { return pipe_->name(); }

  std::shared_ptr<Pipe> pipe_;
};

}  // namespace

std::unique_ptr<Input> open_text_files(std::string relation, TextOptions options,
                                       std::vector<ListedFile> files) {
  return std::make_unique<TextFiles>(std::move(relation), std::move(options), std::move(files));
}

std::unique_ptr<Input> open_text_pipe(std::string relation, TextOptions options,
                                      std::shared_ptr<Pipe> pipe) {
  return std::make_unique<TextPipe>(std::move(relation), std::move(options), std::move(pipe));
}

}  // namespace tenon::io
