#include "connectors/files/text/text_input.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <set>

#include <fmt/format.h>

#include "common/error.h"
#include "common/names.h"
#include "connectors/files/text/read_ahead.h"
#include "connectors/files/text/text_source.h"
#include "connectors/filesystems/file_stream.h"

namespace tenon::io {
namespace {

using Clock = std::chrono::steady_clock;

/// The usual sample is bounded in bytes too.
constexpr size_t kSurveyBytes = size_t{16} << 20;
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
    if (!options_.columns.empty()) {
      return options_.columns;
    }
    if (!survey_ || (whole && !surveyed_whole_)) {
      auto survey = std::make_unique<Survey>(options_);
      surveyed_bytes_ = 0;
      surveyed_whole_ = whole || options_.sample_size == SIZE_MAX;
      run_survey(*survey);
      survey_ = std::move(survey);
    }
    Schema columns;
    for (Survey::Found& found : survey_->found()) {
      columns.push_back(std::move(found.field));
    }
    if (columns.empty()) {
      fail_without_columns();
    }
    give_types(columns);
    return columns;
  }

  bool is_guessed(std::string_view column) const override {
    return survey_ && !given_.contains(lower_ascii(column));
  }

 protected:
  virtual void run_survey(Survey& survey) = 0;
  virtual std::string source_name() const = 0;

  bool wants_more(const Survey& survey) const {
    const bool is_usual = options_.sample_size == TextOptions::kUsualSample;
    return surveyed_whole_ ||
           (survey.rows < options_.sample_size && (surveyed_bytes_ < kSurveyBytes || !is_usual)) ||
           (!is_live() && survey.in_doubt());
  }

  /// Surveys the records that are ready: the first chunk, and more for as long as they are wanted.
  void survey_ready(ChunkReader& reader, Survey& survey, const FileStatus& file = {}) {
    do {
      const std::shared_ptr<Chunk> chunk = reader.next();
      if (reader.layout()) {
        reader.layout()->survey(chunk.get(), survey);
      }
      if (!chunk) {
        break;
      }
      surveyed_bytes_ += chunk->size;
    } while (wants_more(survey));
    if (reader.layout() && !survey.columns().empty() && survey.is_at_first_file()) {
      known_layout_ = reader.layout();
      known_file_ = file;
      description_ = reader.describe();
    }
  }

  ReadPlan plan_for(const ReadRequest& request, size_t threads) const {
    const Thresholds& thresholds = request.host.thresholds;
    ReadPlan plan{.target = {.relation = relation_,
                             .options = options_,
                             .columns = request.columns,
                             .wanted = request.wanted,
                             .inferred = request.inferred && options_.columns.empty(),
                             .live = request.follow || is_live(),
                             .feeds_json = request.host.writes_json,
                             .most_faults = thresholds.notes},
                  .chunk = {reading_account(request.host, relation_), thresholds.chunk_bytes,
                            kChunkCopies * ReadAhead::depth_for(threads)},
                  .is_stored = request.is_stored()};
    plan.target.wanted.resize(request.columns.size(), true);
    plan.target.spellings.resize(request.columns.size());
    if (request.inferred && survey_) {
      add_findings(plan);
    }
    return plan;
  }

  std::string relation_;
  TextOptions options_;
  std::unique_ptr<Survey> survey_;
  bool surveyed_whole_ = false;
  std::string description_ = "empty";

 private:
  [[noreturn]] void fail_without_columns() const {
    std::string reason = survey_->rows == 0 ? "is empty" : "holds no JSON object with a key";
    if (!survey_->first_fault.empty()) {
      reason += fmt::format(" (of its first record: {})", survey_->first_fault);
    }
    throw Error(ErrorKind::Input,
                fmt::format("{} {}, so the columns of {} cannot be inferred",
                            printable(source_name()), reason, printable(relation_)),
                {}, fmt::format("declare them: CREATE TABLE {} (...)", printable(relation_)));
  }

  void give_types(Schema& columns) {
    std::vector<std::string> names(columns.size());
    std::ranges::transform(columns, names.begin(), &Field::name);
    for (size_t i = 0; i < options_.types.size(); ++i) {
      const Field& given = options_.types[i];
      const auto is_it = [&](const std::string& name) { return same_name(name, given.name); };
      const size_t place =
          given.name.empty() ? i : std::ranges::find_if(names, is_it) - names.begin();
      if (place >= columns.size()) {
        throw Error(ErrorKind::Usage,
                    fmt::format("option types of {} has a type for {}, which the file lacks",
                                printable(relation_),
                                given.name.empty() ? fmt::format("column {}", i + 1)
                                                   : '"' + printable(given.name) + '"'),
                    {}, suggest_name(given.name, names));
      }
      columns[place].type = given.type;
      given_.insert(lower_ascii(names[place]));
    }
  }

  void add_findings(ReadPlan& plan) const {
    std::map<std::string, Survey::Found> by_name;
    for (Survey::Found& found : survey_->found()) {
      by_name.emplace(std::string(found.field.name), std::move(found));
    }
    Target& target = plan.target;
    for (size_t i = 0; i < target.columns.size(); ++i) {
      const Field& column = target.columns[i];
      const Survey::Found& found = plan.found.emplace_back(by_name[column.name]);
      target.keys.push_back(found.key.empty() ? column.name : found.key);
      target.spellings[i].is_given = !is_guessed(column.name);
      if (target.wanted[i] && !found.doubt.empty() && is_guessed(column.name)) {
        options_.warnings->add("doubtful type", column.name, [&] {
          return fmt::format("{}: {}", printable(source_name()), found.doubt);
        });
      }
    }
    plan.known_file = known_file_;
    plan.known_layout = known_layout_;
  }

  size_t surveyed_bytes_ = 0;
  /// The columns that the option `types` names, in lower case.
  std::set<std::string> given_;
  FileStatus known_file_;
  std::shared_ptr<const Layout> known_layout_;
};

class TextFiles final : public TextInput {
 public:
  TextFiles(std::string relation, TextOptions options, FileSet set, std::vector<ListedFile> files)
      : TextInput(std::move(relation), std::move(options)),
        set_(std::move(set)),
        files_(std::move(files)) {}

  std::unique_ptr<runtime::Source> read(const ReadRequest& request) override {
    if (!request.inferred) {
      declared_ = request.columns;
    }
    const ReadPlan plan = plan_for(request, request.threads);
    const AccountScope scope(plan.chunk.account);
    return make_text_source(make_file_feed(set_, files_, plan, request), request.threads, plan);
  }

  std::optional<uint64_t> guess_rows(size_t columns) override {
    return rows_by_size(files_, columns);
  }
  bool is_live() const override { return false; }

  std::vector<std::string> files() const override {
    std::vector<std::string> paths(files_.size());
    std::ranges::transform(files_, paths.begin(), &ListedFile::path);
    return paths;
  }

  std::string describe() override {
    const std::string count = files_.size() > 1 ? fmt::format("{} files, ", files_.size()) : "";
    if (survey_ || files_.empty()) {
      return count + description_ + (survey_ ? survey_->describe() : "");
    }
    try {
      // Its guesses are for show, and worth no warning.
      TextOptions quiet = options_;
      quiet.warnings = std::make_shared<Warnings>();
      ChunkReader reader = open(files_.front().path, quiet, declared_ ? &*declared_ : nullptr);
      Survey survey(quiet);
      if (const std::shared_ptr<Chunk> chunk = reader.next()) {
        reader.layout()->survey(chunk.get(), survey);
      }
      survey.end_file();
      return count + reader.describe() + survey.describe();
    } catch (const Error& error) {
      // Declared columns may yet settle it; if they do not, reading reports it.
      return fmt::format("{}text of unclear layout ({})", count, error.message());
    }
  }

 private:
  ChunkReader open(const std::string& path, const TextOptions& options,
                   const Schema* declared) const {
    auto bytes =
        std::make_unique<FileStream>(set_.filesystem().open(path), FileStream::kNoLimit, false);
    return {std::move(bytes), path, options, declared};
  }

  void run_survey(Survey& survey) override {
    for (size_t i = 0; i < files_.size() && (options_.union_by_name || wants_more(survey)); ++i) {
      ChunkReader reader = open(files_[i].path, options_, nullptr);
      survey_ready(reader, survey, files_[i].status);
      survey.end_file();
    }
  }

  std::string source_name() const override { return options_.path; }

  FileSet set_;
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
    return make_text_source(make_pipe_feed(pipe_, plan), 1, plan);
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
    survey.end_file();
  }

  std::string source_name() const override { return pipe_->name(); }

  std::shared_ptr<Pipe> pipe_;
};

}  // namespace

std::unique_ptr<Input> open_text_files(std::string relation, TextOptions options, FileSet set,
                                       std::vector<ListedFile> files) {
  return std::make_unique<TextFiles>(std::move(relation), std::move(options), std::move(set),
                                     std::move(files));
}

std::unique_ptr<Input> open_text_pipe(std::string relation, TextOptions options,
                                      std::shared_ptr<Pipe> pipe) {
  return std::make_unique<TextPipe>(std::move(relation), std::move(options), std::move(pipe));
}

}  // namespace tenon::io
