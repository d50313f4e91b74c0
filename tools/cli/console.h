#pragma once

#include <optional>
#include <string_view>

/// Standard output and standard error, for a person. Colour needs a terminal and no NO_COLOR.
namespace tenon::cli {

/// Keeps a file from taking the number of a standard stream that was closed, and so getting its
/// text. Using such a stream still fails.
void reserve_standard_descriptors();

/// Writes to standard output. Throws io::OutputClosed if its reader has gone, or io::OutputStalled.
void print(std::string_view text);
/// Prints a plan, in colour where that is wanted.
void print_plan(std::string_view text);

/// Writes whole lines to standard error.
void show_message(std::string_view text);

/// Draws a line of progress if standard error is a terminal. Any message erases it.
void show_progress(std::string_view label, std::optional<double> share);
void erase_progress();

}  // namespace tenon::cli
