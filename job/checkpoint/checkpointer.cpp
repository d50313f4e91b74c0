#include "job/checkpoint/checkpointer.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>

#include "common/names.h"
#include "job/inputs/source_adapters.h"
#include "planner/plan.h"
#include "tools/cli/console.h"

namespace tenon::cli {
namespace {

[[noreturn]] void refuse(std::string_view what, std::string hint) {
  throw Error(ErrorKind::Usage, fmt::format("--checkpoint cannot be used with {}", what), {},
              std::move(hint));
}

bool writes_to_file(const Arguments& arguments) {
  return !arguments.output_is_stdout() && !arguments.output_is_url() &&
         !is_special_file(arguments.output);
}

/// The format of an output file, or "" for an output that is delivered at least once.
std::string resumable_format(const Arguments& arguments) {
  if (!arguments.record.empty()) {
    refuse("--record", "a recording of a resumed run would lack the state that it began with");
  }
  if (arguments.output_is_url()) {
    return {};
  }
  const std::string path = lower_ascii(arguments.output);
  const std::string named =
      io::output_format({.path = arguments.output, .format = arguments.format});
  const std::string format = named.empty() ? "csv" : named;
  const bool is_text = format == "csv" || format == "tsv" || format == "ndjson";
  const char* hint = "a restart cuts the output back, which needs plain csv, tsv or ndjson";
  if (path.ends_with(".gz") || path.ends_with(".zst")) {
    refuse("compressed output", hint);
  }
  if (!is_text && (format != "table" || writes_to_file(arguments))) {
    refuse(fmt::format("{} output", format), hint);
  }
  return writes_to_file(arguments) ? format : "";
}

std::string describe_output(const std::string& format) {
  return format.empty() ? "a stream such as standard output" : fmt::format("a {} file", format);
}

/// The length of the file without a last line that is not whole, but at least `least`.
uint64_t length_of_whole_lines(const std::string& path, uint64_t least) {
  std::error_code missing;
  if (std::filesystem::file_size(path, missing) == 0 || missing) {
    return least;
  }
  File file(path, O_RDONLY);
  file.seek(least);
  uint64_t length = least;
  std::string piece(size_t{1} << 20, '\0');
  uint64_t offset = least;
  for (size_t count = file.read(piece); count > 0; count = file.read(piece)) {
    if (const size_t line_end = piece.rfind('\n', count - 1); line_end != std::string::npos) {
      length = offset + line_end + 1;
    }
    offset += count;
  }
  return length;
}

/// A file that this run does not write keeps the mark of the run that did.
void mark_log(LogFile* log, const std::string& path, FileMark& mark) {
  if (log != nullptr) {
    const uint64_t length = log->sync();
    mark = is_special_file(path) ? FileMark{} : FileMark::of(path, length);
  }
}

}  // namespace

Checkpointer::Checkpointer(const Arguments& arguments)
    : arguments_(arguments),
      output_format_(resumable_format(arguments)),
      store_(arguments.checkpoint) {}

void Checkpointer::restore(const runtime::Engine& engine, bool driving_is_shared) {
  note_ = CheckpointNote::decode(store_.restore(engine));
  if (note_.positions.size() != engine.ports().size()) {
    throw Error(ErrorKind::Checkpoint, "the checkpoint holds the positions of other streams");
  }
  if (note_.output_format != output_format_) {
    throw Error(ErrorKind::Checkpoint,
                fmt::format("cannot resume: the job wrote its output to {}, and this run to {}",
                            describe_output(note_.output_format), describe_output(output_format_)),
                {}, "give the same --output and --format, or remove the checkpoint to start again");
  }
  // Where the driving rows cannot be read again, lines that a cut took away would never return.
  const bool keeps_later_lines = !note_.positions[0] || driving_is_shared;
  const auto check = [&](FileMark& mark, const std::string& path, std::string_view option) {
    if (path.empty() || is_special_file(path)) {
      return;
    }
    mark.verify(path, option);
    if (keeps_later_lines) {
      mark = FileMark::of(path, length_of_whole_lines(path, mark.length));
    }
  };
  check(note_.output, output_format_.empty() ? "" : arguments_.output, "--output");
  check(note_.rejects, arguments_.rejects, "--rejects");
  check(note_.misses, arguments_.misses, "--misses");
}

std::optional<uint64_t> Checkpointer::output_length() const {
  return note_.output_format.empty() ? std::nullopt : std::optional(note_.output.length);
}

void Checkpointer::check_sources(const driver::Query& query, const Sources& sources,
                                 Inputs& inputs) const {
  std::vector<std::string> pipes;
  for (size_t port = 0; port < sources.by_port.size(); ++port) {
    const runtime::Port& entry = query.ports()[port];
    const bound::Relation& relation = query.bound().relations[entry.relation];
    // A side that is only its history is whole in every checkpoint.
    if (sources.by_port[port]->position() || (port > 0 && entry.history_only)) {
      continue;
    }
    if (!inputs.is_live(relation)) {
      refuse(fmt::format("\"{}\", whose reading cannot be resumed", relation.name),
             "give its rows in a file");
    }
    pipes.push_back(fmt::format("\"{}\" comes from {}", relation.name,
                                inputs.path_of(relation) == "-" ? "standard input" : "a pipe"));
  }
  for (const std::string& pipe : pipes) {
    warn(pipe + ", which cannot be rewound: a crash loses what it gave since the last checkpoint");
  }
  if (output_format_.empty() && !arguments_.output_is_url()) {
    warn(fmt::format("{} is at least once: after a crash, the rows since the last checkpoint are "
                     "written again",
                     arguments_.output_is_stdout() ? "standard output" : arguments_.output),
         "an --output file of csv, tsv or ndjson is written exactly once");
  }
}

void Checkpointer::save(const Job& job) {
  if (!job.engine.can_save()) {
    return;
  }
  CheckpointNote note = note_;
  note.positions.clear();
  for (size_t port = 0; port < job.sources.size(); ++port) {
    note.positions.push_back(job.scheduler.position(port));
  }
  note.output_format = output_format_;
  const uint64_t length = job.sink.sync();
  note.output = output_format_.empty() ? FileMark{} : FileMark::of(arguments_.output, length);
  mark_log(job.reports.rejects(), arguments_.rejects, note.rejects);
  mark_log(job.reports.misses(), arguments_.misses, note.misses);
  if (note_.positions.empty()) {
    // The first checkpoint must not outlast the names of the files that it counts on.
    for (const auto& [mark, path] : {std::pair{note.output, arguments_.output},
                                     {note.rejects, arguments_.rejects},
                                     {note.misses, arguments_.misses}}) {
      if (mark.length > 0) {
        sync_folder_of(path);
      }
    }
  }

  store_.save(job.engine, note.encode());
  note_ = std::move(note);
  for (size_t port = 0; port < job.sources.size(); ++port) {
    if (note_.positions[port]) {
      job.sources[port]->commit(*note_.positions[port]);
    }
  }
}

void close_ended_sides(const driver::Session& session, Sources& sources) {
  const auto expires = [](const plan::Side& side) { return side.stream && side.stream->reach; };
  if (std::ranges::none_of(session.query().plan().sides, expires)) {
    return;
  }
  const std::vector<runtime::Port>& ports = session.engine().ports();
  for (size_t port = 0; port < ports.size(); ++port) {
    if (ports[port].kind == runtime::Port::Kind::Build || !session.engine().port_done(port)) {
      continue;
    }
    Error refusal(ErrorKind::Checkpoint,
                  fmt::format("\"{}\" has new rows, but it had ended before the checkpoint, and "
                              "the two-way join has released the rows that they could match",
                              ports[port].name),
                  {}, "remove the checkpoint to start again; with --follow, a file never ends");
    sources.owned[port] = as_closed(std::move(sources.owned[port]), std::move(refusal));
    sources.by_port[port] = sources.owned[port].get();
  }
}

}  // namespace tenon::cli
