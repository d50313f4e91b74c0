#include "job/checkpoint/checkpointer.h"

#include <algorithm>
#include <deque>
#include <filesystem>
#include <tuple>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>

#include "common/invariant.h"
#include "common/names.h"
#include "connectors/files/folder/folder_layout.h"
#include "job/checkpoint/old_outline.h"
#include "job/checkpoint/settlement.h"
#include "job/inputs/source_adapters.h"
#include "job/spec/wording.h"
#include "planner/plan.h"

namespace tenon::job {
namespace {

[[noreturn]] void refuse(std::string_view what, std::string hint) {
  throw Error(ErrorKind::Usage, fmt::format("--checkpoint cannot be used with {}", what), {},
              std::move(hint));
}

/// The format of an output file or folder, or "" for an output that is delivered at least once.
std::string resumable_format(const JobSpec& spec, const Schema& columns) {
  if (!spec.record.empty()) {
    refuse("--record", "a recording of a resumed run would lack the state that it began with");
  }
  if (spec.output_is_folder()) {
    return io::FolderLayout({.path = spec.output, .format = spec.format, .columns = columns},
                            spec.folder)
        .describe();
  }
  if (spec.output_is_url()) {
    return {};
  }
  const std::string format = cuttable_format(spec);
  const std::string named = io::output_format({.path = spec.output, .format = spec.format});
  if (format.empty() && (named != "table" || writes_to_file(spec))) {
    refuse(fmt::format("{} output", is_compressed(spec.output) ? "compressed" : named),
           "a restart cuts the output back, which needs plain csv, tsv or ndjson; "
           "--roll-age writes a folder of whole files instead");
  }
  return writes_to_file(spec) ? format : "";
}

std::string describe_output(const std::string& format) {
  if (format.starts_with("folder")) {
    return "a " + format;
  }
  return format.empty() ? "a stream such as standard output" : fmt::format("a {} file", format);
}

/// A file that this run does not write keeps the mark of the run that did.
void mark_log(LogFile* log, const std::string& path, FileMark& mark) {
  if (log != nullptr) {
    log->flush();
    mark = is_special_file(path) ? FileMark{} : FileMark::of(path, log->length());
  }
}

}  // namespace

Checkpointer::Checkpointer(BoundJob& job)
    : job_(job),
      spec_(job.spec),
      output_format_(resumable_format(spec_, job.query.output())),
      store_(job),
      transactions_(settle_with_kafka(job, store_)) {}

KeptLengths Checkpointer::restore(const runtime::Engine& engine) {
  const bool has_other_header = examine_checkpoint(engine.outline());
  const bool has_new_output = begins_new_output();
  if (!has_new_output) {
    check_same_output(has_other_header);
  }
  for (const auto& [mark, path, option] : {std::tuple{note_.rejects, spec_.rejects, "--rejects"},
                                           {note_.misses, spec_.misses, "--misses"}}) {
    if (!path.empty() && !io::looks_like_url(path) && !is_special_file(path)) {
      mark.verify(path, option);
    }
  }
  store_.read([&](const runtime::CheckpointSource& source) {
    engine.restore(source, change_ ? &change_->succession() : nullptr);
  });
  KeptLengths marked{note_.output.length, note_.rejects.length, note_.misses.length};
  if (has_new_output) {
    begin_new_output();
    marked.output.reset();
  }
  // The run that wrote the later rows read a pipe, whatever this one reads.
  return note_.positions[0] ? keep_unrepeatable_rows(job_, marked) : keep_all_rows(spec_, marked);
}

bool Checkpointer::examine_checkpoint(const runtime::Outline& now) {
  runtime::Outline then;
  std::string note;
  bool is_known = true;
  store_.read([&](const runtime::CheckpointSource& source) {
    runtime::CheckpointReader reader(source);
    then = runtime::Outline::read(reader);
    note = reader.text();
    if (then.meaning.empty() && then.printed != now.printed) {
      is_known = complete_old_outline(reader, then, now);
    }
  });
  note_ = CheckpointNote::decode(note);
  const std::optional<runtime::Difference> difference = runtime::first_difference(then, now);
  is_outdated_ = difference || then.meaning.empty();
  if (!is_known) {
    throw runtime::another_query_error(
        difference->text(),
        "run the query that wrote it once more: --accept-changes can go on from the checkpoint "
        "that this release then writes");
  }
  if (note_.positions.size() != (difference ? then : now).streams.size()) {
    throw Error(ErrorKind::Checkpoint, "the checkpoint holds the positions of other streams");
  }
  if (!difference) {
    return false;
  }
  const bool has_other_header =
      then.output != now.output && (note_.output_format == "csv" || note_.output_format == "tsv");
  const bool needs_new_file = has_other_header && length_of(spec_.output) > 0;
  change_.emplace(job_, then, now, note_.positions,
                  needs_new_file ? "; and need a new --output, as the columns are other ones" : "");
  return has_other_header;
}

/// Files of a folder may still wait in it for their checkpoint, so a folder stays what it is.
bool Checkpointer::begins_new_output() const {
  if (!spec_.accepts_changes || spec_.output_is_folder() ||
      note_.output_format.starts_with("folder")) {
    return false;
  }
  // A stream, or a file that has no byte yet.
  if (note_.output_format == output_format_ && note_.output.length == 0) {
    return false;
  }
  if (output_format_.empty()) {
    return true;
  }
  return length_of(spec_.output) == 0 || store_.move_mark() == move_text();
}

/// It vouches for a file only while the checkpoint is the one that it was begun from.
std::string Checkpointer::move_text() const {
  const std::string path =
      std::filesystem::weakly_canonical(std::filesystem::absolute(spec_.output));
  return fmt::format("{}\n{}{}", json_quoted(path), output_shape(), note_.encode());
}

void Checkpointer::begin_new_output() {
  if (!output_format_.empty()) {
    store_.mark_move(move_text());
  }
  word_of_move_ = fmt::format("the output begins anew in {}",
                              spec_.output_is_stdout() ? "standard output"
                              : spec_.output_is_url()  ? "its topic"
                                                       : fmt::format("'{}'", spec_.output));
  if (note_.output.length > 0) {
    word_of_move_ += fmt::format(
        "; of the earlier file the checkpoint covers {}, and any rows after those come again",
        counted(note_.output.length, "byte"));
  }
  note_.output = {};
  is_outdated_ = true;
}

void Checkpointer::check_same_output(bool has_other_header) const {
  if (note_.output_format != output_format_) {
    throw Error(ErrorKind::Checkpoint,
                fmt::format("cannot resume: the job wrote its output to {}, and this run to {}",
                            describe_output(note_.output_format), describe_output(output_format_)),
                {}, "give the same --output and --format, or remove the checkpoint to start again");
  }
  if (has_other_header) {
    throw Error(
        ErrorKind::Checkpoint,
        fmt::format("cannot resume: the query has other columns, and '{}' has a header already",
                    spec_.output),
        {}, "give a new path as --output, and the job goes on there");
  }
  if (!spec_.output.empty() && !is_special_file(spec_.output)) {
    note_.output.verify(spec_.output, "--output");
  }
}

std::vector<PortStart> Checkpointer::starts() const {
  if (change_) {
    return change_->starts();
  }
  std::vector<PortStart> starts;
  starts.reserve(note_.positions.size());
  for (const std::optional<std::string>& position : note_.positions) {
    starts.push_back({.position = position});
  }
  return starts;
}

void Checkpointer::announce_changes(const Sources& sources) const {
  if (change_) {
    change_->announce(sources);
  }
  if (!word_of_move_.empty()) {
    job_.supervisor.warn(word_of_move_, {});
  }
}

std::string Checkpointer::output_shape() const {
  std::string shape = output_format_ + '\n';
  for (const Field& column : job_.query.output()) {
    shape += json_quoted(column.name) + '\n';
  }
  return shape;
}

std::optional<KeptLengths> Checkpointer::kept_since_start() const {
  const std::optional<std::string> shape = store_.start_mark();
  if (!shape) {
    return std::nullopt;
  }
  // The mark vouches for rows of a pipe even if this run reads files in its place.
  const KeptLengths kept =
      rejects_cannot_come_again(job_) ? keep_unrepeatable_rows(job_, {}) : keep_all_rows(spec_);
  if (kept.output.value_or(0) > 0 && *shape != output_shape()) {
    throw Error(ErrorKind::Checkpoint,
                fmt::format("cannot resume: '{}' holds rows that cannot come again, and the job "
                            "began with other columns or another format",
                            spec_.output),
                {},
                fmt::format("move the file away, or remove '{}' to start again", spec_.checkpoint));
  }
  return kept;
}

void Checkpointer::mark_start(io::Sink& sink, RowReports& reports) const {
  if (!rejects_cannot_come_again(job_)) {
    return;
  }
  // What was cut from the files must not come back under the mark.
  if (!output_format_.empty()) {
    sink.sync();
  }
  reports.sync();
  store_.mark_start(output_shape());
}

io::FolderOwner Checkpointer::folder_owner() const {
  return {.name = store_.job_name(),
          .has_checkpoint = has_checkpoint(),
          .covered = note_.covered_files};
}

int64_t Checkpointer::interval() const {
  return std::min(spec_.checkpoint_interval,
                  spec_.output_is_folder() ? spec_.folder.age() : INT64_MAX);
}

void Checkpointer::check_sources(const Sources& sources) const {
  std::vector<std::string> pipes;
  for (size_t port = 0; port < sources.by_port.size(); ++port) {
    const runtime::Port& entry = job_.query.ports()[port];
    const bound::Relation& relation = job_.query.bound().relations[entry.relation];
    // A side that is only its history is whole in every checkpoint.
    if (sources.by_port[port]->position() || (port > 0 && entry.history_only)) {
      continue;
    }
    if (!job_.inputs.is_piped(relation)) {
      refuse(fmt::format("\"{}\", whose reading cannot be resumed", relation.name),
             "give its rows in a file");
    }
    pipes.push_back(
        fmt::format("\"{}\" comes from {}", relation.name,
                    job_.inputs.path_of(relation) == "-" ? "standard input" : "a pipe"));
  }
  for (const std::string& pipe : pipes) {
    job_.supervisor.warn(
        pipe + ", which cannot be rewound: a crash loses what it gave since the last checkpoint",
        {});
  }
  if (output_format_.empty() && !spec_.output_is_url()) {
    job_.supervisor.warn(
        fmt::format("{} is at least once: after a crash, the rows since the last checkpoint are "
                    "written again",
                    spec_.output_is_stdout() ? "standard output" : spec_.output),
        "an --output file of csv, tsv or ndjson is written exactly once");
  }
}

CheckpointNote Checkpointer::note_of(const Parts& parts) const {
  CheckpointNote note = note_;
  note.positions.clear();
  for (size_t port = 0; port < parts.sources.size(); ++port) {
    note.positions.push_back(parts.scheduler.position(port));
  }
  note.output_format = output_format_;
  if (parts.folder != nullptr) {
    note.covered_files = parts.folder->secure_pending();
  } else if (output_format_.empty()) {
    parts.sink.sync();
  } else {
    note.output = FileMark::of(spec_.output, parts.sink.write_out());
  }
  parts.reports.sync_topics();
  if (transactions_) {
    transactions_->seal(note.positions[0].value_or(""));
    note.stamp = stamp_after(note.stamp);
  }
  mark_log(parts.reports.rejects(), spec_.rejects, note.rejects);
  mark_log(parts.reports.misses(), spec_.misses, note.misses);
  return note;
}

void Checkpointer::begin_save(const Parts& parts) {
  invariant(parts.engine.can_save() && !is_saving(), "a checkpoint waits for loads and the last");
  if (change_) {
    change_->check_loads(parts.engine);
    change_.reset();
  }
  note_ = note_of(parts);
  store_.begin_save(parts.engine, note_.encode());
  // They are opened now, as a rotation could give a name to another file.
  auto files = std::make_unique<std::deque<File>>();
  for (const auto& [mark, path] : {std::pair{note_.output, spec_.output},
                                   {note_.rejects, spec_.rejects},
                                   {note_.misses, spec_.misses}}) {
    if (mark.length > 0 && !path.empty() && !io::looks_like_url(path)) {
      files->emplace_back(path, O_RDONLY);
    }
  }
  saving_ =
      std::async(std::launch::async, [this, &engine = parts.engine, files = std::move(files)] {
        // A checkpoint must not outlast the rows, or the names, of the files that it counts on.
        for (File& file : *files) {
          file.sync();
          sync_folder_of(std::filesystem::weakly_canonical(file.path()));
        }
        if (transactions_) {
          store_.finish_save(engine, [&] { transactions_->commit(note_.stamp); });
        } else {
          store_.finish_save(engine);
        }
      });
}

void Checkpointer::commit_without_save(const Parts& parts) {
  transactions_->commit(note_of(parts).stamp);
}

bool Checkpointer::has_written() const {
  return saving_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

void Checkpointer::end_save(const Parts& parts) {
  saving_.get();
  if (parts.folder != nullptr) {
    parts.folder->release_pending(note_.covered_files.size());
  }
  // A group keeps its own place, which may be past this one by now.
  const size_t first = job_.inputs.driving_is_shared(job_.query) ? 1 : 0;
  for (size_t port = first; port < parts.sources.size(); ++port) {
    if (note_.positions[port]) {
      parts.sources[port]->commit(*note_.positions[port]);
    }
  }
}

void close_ended_sides(const driver::Session& session, Sources& sources) {
  const auto expires = [](const plan::Side& side) { return side.stream && side.stream->reach; };
  const bool is_summary = session.query().has_sequel();
  if (!is_summary && std::ranges::none_of(session.query().plan().sides, expires)) {
    return;
  }
  const std::vector<runtime::Port>& ports = session.engine().ports();
  for (size_t port = 0; port < ports.size(); ++port) {
    if (ports[port].kind == runtime::Port::Kind::Build || !session.engine().port_done(port)) {
      continue;
    }
    Error refusal(
        ErrorKind::Checkpoint,
        fmt::format("\"{}\" has new rows, but it had ended before the checkpoint, and {}",
                    ports[port].name,
                    is_summary ? "the summary has given its last rows"
                               : "the two-way join has released the rows that they could match"),
        {}, "remove the checkpoint to start again; with --follow, a file never ends");
    sources.owned[port] = as_closed(std::move(sources.owned[port]), std::move(refusal));
    sources.by_port[port] = sources.owned[port].get();
  }
}

}  // namespace tenon::job
