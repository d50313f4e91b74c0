#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/error.h"
#include "common/names.h"
#include "common/url.h"
#include "connectors/files/any_pipe.h"
#include "connectors/files/columnar/columnar_input.h"
#include "connectors/files/files.h"
#include "connectors/files/message_files.h"
#include "connectors/files/sets/data_set.h"
#include "connectors/files/text/text_input.h"
#include "connectors/filesystems/registry/filesystems.h"
#include "connectors/formats/registry/formats.h"

namespace tenon::io {
namespace {

bool is_columnar(const Format* format) {
  return format != nullptr && format->columnar.open != nullptr;
}

bool is_read_from_files(const Format& format) {
  return format.text.sniff != nullptr || is_columnar(&format) ||
         !format.messages.in_files_as.empty();
}

/// The option takes a name or an extension.
const Format& declared_format(const std::string& relation, const std::string& value) {
  for (const Format* format : {format_named(value), format_of_path("." + value)}) {
    if (format != nullptr && is_read_from_files(*format)) {
      return *format;
    }
  }
  throw Error(ErrorKind::Usage,
              fmt::format("option format of {} takes {}, not '{}'", printable(relation),
                          format_choices(is_read_from_files), printable(value)));
}

const Format* columnar_format_of_file(const FileSystem& filesystem, const std::string& path) {
  std::string start(kMagicBytes, '\0');
  start.resize(filesystem.open(path)->read_at(0, start.data(), start.size()));
  return columnar_format_of(start);
}

std::unique_ptr<Input> open_pipe(const std::string& relation, TextOptions options) {
  const Format* format = format_of_file(options, options.path);
  auto pipe = std::make_shared<Pipe>(options.path);
  if (format == nullptr) {
    return open_any_pipe(relation, std::move(options), std::move(pipe));
  }
  return is_columnar(format) ? open_columnar_pipe(relation, options, *format, std::move(pipe))
                             : open_text_pipe(relation, std::move(options), std::move(pipe));
}

std::unique_ptr<Input> open_files(const std::string& relation, const TextOptions& options,
                                  FileSet set, const std::vector<ListedFile>& files) {
  const Format* format = format_of_file(options, files.empty() ? options.path : files.front().path);
  if (format == nullptr && !files.empty()) {
    format = columnar_format_of_file(set.filesystem(), files.front().path);
  }
  return is_columnar(format)
             ? open_columnar_files(relation, options, *format, std::move(set), files)
             : open_text_files(relation, options, std::move(set), files);
}

std::unique_ptr<Input> open_rows(const std::string& relation, const Options& options,
                                 const Opening& opening) {
  TextOptions parsed = parse_text_options(relation, options, opening.types);
  if (parsed.path.empty()) {
    throw Error(ErrorKind::Usage, fmt::format("{} has no path to read from", printable(relation)),
                {}, "give it one: WITH (path = '...')");
  }
  const std::shared_ptr<const FileSystem> filesystem = mount(parsed.paths, opening.wants_stop);
  parsed.path = fmt::to_string(fmt::join(parsed.paths, ", "));
  const std::optional<FileStatus> status =
      is_url(parsed.path) ? std::nullopt : filesystem->status(parsed.path);
  if (status && !status->regular && !status->directory) {
    return as_data_set(open_pipe(relation, parsed), parsed, {}, opening.warn);
  }
  FileSet set(parsed, filesystem);
  const std::vector<ListedFile> files =
      opening.settles ? find_settled(set, opening) : set.find(opening);
  return as_data_set(open_files(relation, parsed, set, files), parsed, files, opening.warn,
                     FileVersions(set, files));
}

std::unique_ptr<Input> open_messages(const std::string& relation, Options options,
                                     const Format& format, const Opening& opening) {
  MakeDecoder make_decoder = format.messages.configure(relation, options);
  for (const char* name : {"op_column", "null", "date_format", "timestamp_format", "decimal",
                           "filename", "hive_partitioning"}) {
    if (options.contains(name)) {
      throw Error(ErrorKind::Usage, fmt::format("option {} of {} has no meaning for {}", name,
                                                printable(relation), format.name));
    }
  }
  options["format"] = format.messages.in_files_as;
  options["hive_partitioning"] = "false";
  return as_messages(relation, open_rows(relation, options, opening), format,
                     std::move(make_decoder));
}

}  // namespace

std::unique_ptr<Input> open_file_input(const std::string& relation, Options options,
                                       const Opening& opening) {
  if (const auto option = options.find("format"); option != options.end()) {
    const Format& format = declared_format(relation, option->second);
    if (!format.messages.in_files_as.empty()) {
      return open_messages(relation, std::move(options), format, opening);
    }
    option->second = format.name;
  }
  return open_rows(relation, options, opening);
}

}  // namespace tenon::io
