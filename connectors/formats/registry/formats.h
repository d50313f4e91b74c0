#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/options.h"
#include "connectors/filesystems/byte_writer.h"
#include "connectors/formats/columnar/record_file.h"
#include "connectors/formats/messages/messages.h"
#include "connectors/formats/text/chunk.h"
#include "connectors/input.h"
#include "connectors/output.h"

/// How bytes stand for rows. One row of the registry says all about a format, and a part that the
/// format lacks is left empty.
namespace tenon::io {

namespace avro {
class Registry;
}

/// Records in text, which can be followed, resumed and compressed.
struct TextReading {
  /// Null if more text is needed.
  std::shared_ptr<const Layout> (*sniff)(const Sample& sample) = nullptr;
  /// Whether `text` begins as this format does; nothing if it is too short to tell.
  std::optional<bool> (*recognises)(std::string_view text, bool ended) = nullptr;
  /// No other encoding is guessed.
  bool is_unicode = false;
  /// Whether `text` is a whole record even without a line end.
  bool (*is_whole)(std::string_view text) = nullptr;
};

/// Typed columns, as Arrow's record batches.
struct ColumnarReading {
  std::unique_ptr<RecordFile> (*open)(const RecordBytes& bytes) = nullptr;
  /// Sees up to `kMagicBytes` of a file.
  bool (*recognises)(std::string_view start) = nullptr;
  /// For errors.
  std::string_view title;
};

using MakeDecoder = std::function<std::unique_ptr<MessageDecoder>(const ReadRequest& request)>;

/// Messages, each of which stands for any number of changes.
struct MessageReading {
  /// Takes the format's own options out of `options`.
  MakeDecoder (*configure)(const std::string& relation, Options& options) = nullptr;
  /// The text format whose records are the messages in a file; empty if no file holds them.
  std::string_view in_files_as;
  /// For a format whose schemas are in a registry.
  TopicShape (*describe)(avro::Registry& registry) = nullptr;
};

struct Writing {
  std::unique_ptr<Sink> (*open)(std::unique_ptr<ByteWriter> bytes,
                                const WriteRequest& request) = nullptr;
  bool may_be_compressed = false;
  /// Whether a later run can append to a file.
  bool may_be_resumed = false;
};

struct Format {
  std::string_view name;
  std::vector<std::string_view> extensions;
  TextReading text;
  ColumnarReading columnar;
  MessageReading messages;
  Writing writing;
};

inline constexpr size_t kMagicBytes = 8;

std::span<const Format> all_formats();

/// These give null if there is none. A name may be in any letter case.
const Format* format_named(std::string_view name);
/// By the extension, which may stand before that of a compression.
const Format* format_of_path(std::string_view path);
/// By the option `format`, or else by the extension.
const Format* format_of_file(const TextOptions& options, std::string_view path);
/// By the first bytes.
const Format* columnar_format_of(std::string_view start);
/// Null if `text` is too short to tell.
const Format* text_format_of(std::string_view text, bool ended);

/// For an output of which nothing says the format.
const Format& usual_output_format(bool is_terminal);

/// By the extension.
OutputCompression compression_of_path(std::string_view path);

/// `'a', 'b' or 'c'`: the names of the formats that `qualify`.
std::string format_choices(bool (*qualifies)(const Format& format));

}  // namespace tenon::io
