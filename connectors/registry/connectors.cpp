#include <cerrno>

#include <fmt/format.h>

#include "common/error.h"
#include "common/names.h"
#include "connectors/files/any_pipe.h"
#include "connectors/files/columnar/columnar_input.h"
#include "connectors/files/text/text_input.h"
#include "connectors/filesystems/file_stream.h"
#include "connectors/formats/debezium/debezium.h"
#include "connectors/input.h"
#include "connectors/kafka/kafka.h"

namespace tenon::io {
namespace {

bool is_columnar(std::string_view format) {
  return format == "parquet" || format == "arrow";
}

std::string columnar_format_of_file(const std::string& path) {
  FileStream file(path, FileStream::kNoLimit, false);
  std::string start;
  top_up(file, start, kMagicBytes);
  return columnar_format_of(start);
}

std::vector<std::string> find_files(const std::string& pattern) {
  std::vector<std::string> paths = expand_glob(pattern);
  if (!paths.empty()) {
    return paths;
  }
  if (pattern.find_first_of("*?[{") != std::string::npos) {
    throw Error(ErrorKind::Io, fmt::format("no file matches {}", printable(pattern)));
  }
  status_of(pattern);
  throw_system_error("open", pattern);
}

std::unique_ptr<Input> open_pipe(const std::string& relation, TextOptions options) {
  const std::string format = options.format.empty() ? format_of_path(options.path) : options.format;
  if (is_columnar(format)) {
    return open_columnar_input(relation, {options.path}, format, options.op_column);
  }
  auto pipe = std::make_shared<Pipe>(options.path);
  // The columnar readers open the path again, and would miss the end of a named FIFO whose writer
  // has gone by then.
  const bool may_be_columnar =
      format.empty() && (options.path == "-" || options.path.starts_with("/dev/"));
  return may_be_columnar ? open_any_pipe(relation, std::move(options), std::move(pipe))
                         : open_text_pipe(relation, std::move(options), std::move(pipe));
}

std::unique_ptr<Input> open_files(const std::string& relation, TextOptions options) {
  std::vector<std::string> paths = find_files(options.path);
  std::string format = options.format.empty() ? format_of_path(paths.front()) : options.format;
  if (format.empty()) {
    format = columnar_format_of_file(paths.front());
  }
  return is_columnar(format)
             ? open_columnar_input(relation, std::move(paths), format, options.op_column)
             : open_text_files(relation, std::move(options), std::move(paths));
}

std::unique_ptr<Input> open_connector(const std::string& relation, const Options& options) {
  if (const std::string& name = options.at("connector"); !same_name(name, "kafka")) {
    throw Error(ErrorKind::Usage, fmt::format("option connector of {} takes 'kafka', not '{}'",
                                              printable(relation), printable(name)));
  }
  if (!options.contains("path")) {
    return kafka::open_topic(relation, options);
  }
  // A file stands in for the topic, as in a test of the job.
  Options for_file = options;
  std::erase_if(for_file, [](const auto& option) {
    const std::string& name = option.first;
    return name == "connector" || name == "brokers" || name == "topic" || name == "group" ||
           name.starts_with("kafka.");
  });
  return open_input(relation, for_file);
}

}  // namespace

std::unique_ptr<Input> open_input(const std::string& relation, const Options& options) {
  if (options.contains("connector")) {
    return open_connector(relation, options);
  }
  if (options.contains("format") && same_name(options.at("format"), debezium::kFormat)) {
    return debezium::open_files(relation, options);
  }
  TextOptions parsed = parse_text_options(relation, options);
  if (parsed.path.empty()) {
    throw Error(ErrorKind::Usage, fmt::format("{} has no path to read from", printable(relation)),
                {}, "give it one: WITH (path = '...')");
  }
  const auto status = parsed.path == "-" ? FileStatus{} : status_of(parsed.path);
  if (status && status->directory) {
    throw Error(
        ErrorKind::Io, fmt::format("{} is a directory", printable(parsed.path)), {},
        fmt::format("name its files with a glob, as in '{}/*.csv'", printable(parsed.path)));
  }
  return status && !status->regular ? open_pipe(relation, std::move(parsed))
                                    : open_files(relation, std::move(parsed));
}

}  // namespace tenon::io
