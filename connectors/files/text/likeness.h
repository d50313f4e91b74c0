#pragma once

#include <memory>
#include <string>

#include "connectors/formats/text/position.h"
#include "connectors/formats/text/text_options.h"

/// Knowing a file by its text, whatever its name and compression.
namespace tenon::io {

using SharedFile = std::shared_ptr<const ReadableFile>;

enum class Likeness : uint8_t {
  Other,
  /// It has the same first record, but other text later on.
  Edited,
  /// It has the same first record, but ends before the mark.
  Shorter,
  /// It has the text that the mark has passed.
  Same,
};

/// As much of the file's text as a digest covers. Empty if its compression is damaged.
std::string head_of(const SharedFile& file, const TextOptions& options);

bool begins_with(std::string_view text, Digest digest);

Likeness compare(const SharedFile& file, const Mark& mark, const TextOptions& options);

}  // namespace tenon::io
