#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "connectors/files/sets/versions.h"
#include "connectors/filesystems/filesystem.h"
#include "connectors/formats/text/text_options.h"
#include "connectors/input.h"

namespace tenon::io {

/// The rows of `contents`, with the columns that the paths of `files` give them. It also passes on
/// the warnings of `options`.
std::unique_ptr<Input> as_data_set(std::unique_ptr<Input> contents, const TextOptions& options,
                                   const std::vector<ListedFile>& files, Warn warn,
                                   std::optional<FileVersions> versions = {});

}  // namespace tenon::io
