#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "connectors/input.h"
#include "connectors/output.h"

namespace tenon::io {

struct Format;

/// Opens `options["path"]`: files, folders, globs, a FIFO, or `-`.
std::unique_ptr<Input> open_file_input(const std::string& relation, Options options,
                                       const Opening& opening);

/// As `output_format`.
std::string_view file_output_format(const WriteRequest& request);

/// Throws error[usage] if the path asks for a compression that the format does not take.
void check_compression(std::string_view path, const Format& format);

/// `out/` names the same folder as `out`.
std::string_view without_last_slashes(std::string_view path);

std::unique_ptr<Sink> open_file_output(const WriteRequest& request);

}  // namespace tenon::io
