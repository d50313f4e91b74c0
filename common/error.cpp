#include "common/error.h"

#include <algorithm>
#include <array>
#include <new>
#include <utility>

#include <fmt/format.h>

#include "common/names.h"
#include "common/url.h"

namespace tenon {
namespace {

constexpr size_t kContextBytes = 80;

bool continues_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0) == 0x80;
}

size_t count_characters(std::string_view text) {
  return text.size() - std::count_if(text.begin(), text.end(), continues_character);
}

size_t character_start(std::string_view text, size_t position) {
  while (position > 0 && position < text.size() && continues_character(text[position])) {
    --position;
  }
  return position;
}

/// One column for each character, so that the marks below it line up.
std::string flatten(std::string_view text) {
  std::string flat(text);
  std::replace(flat.begin(), flat.end(), '\t', ' ');
  std::erase(flat, '\r');
  return printable(flat);
}

std::string underline(std::string_view sql, std::string_view origin, Span span) {
  // The end of the text is shown after its last word, not on an empty line below.
  const size_t begin = span.begin < sql.size() ? span.begin : sql.find_last_not_of(" \t\r\n") + 1;
  const size_t line_begin = begin == 0 ? 0 : sql.rfind('\n', begin - 1) + 1;
  const size_t line_end = std::min(sql.find('\n', begin), sql.size());
  const size_t line = 1 + std::count(sql.begin(), sql.begin() + line_begin, '\n');
  const size_t column = 1 + count_characters(sql.substr(line_begin, begin - line_begin));

  const size_t last = character_start(sql, std::min(line_end, begin + (2 * kContextBytes)));
  const size_t first = character_start(sql, begin - std::min(begin - line_begin, kContextBytes));
  const size_t end = std::max(begin, std::min<size_t>(span.end, last));

  const std::string before =
      (first > line_begin ? "..." : "") + flatten(sql.substr(first, begin - first));
  const std::string place = flatten(sql.substr(begin, end - begin));
  const std::string after =
      flatten(sql.substr(end, std::max(last, end) - end)) + (last < line_end ? "..." : "");

  const std::string margin(fmt::to_string(line).size(), ' ');
  return fmt::format("{}--> {}:{}:{}\n{} | {}{}{}\n{} | {}{}\n", margin,
                     origin.empty() ? "query" : origin, line, column, line, before, place, after,
                     margin, std::string(count_characters(before), ' '),
                     std::string(std::max<size_t>(1, count_characters(place)), '^'));
}

/// Any other error may quote the script or the command line.
bool quotes_rows(ErrorKind kind) {
  return kind == ErrorKind::Trap || kind == ErrorKind::Cardinality || kind == ErrorKind::Input;
}

}  // namespace

std::string_view name_of(ErrorKind kind) {
  static constexpr std::array<std::string_view, 11> kNames = {
      "syntax", "binder", "unsupported", "usage",      "trap",    "cardinality",
      "input",  "io",     "limit",       "checkpoint", "internal"};
  return kNames[static_cast<size_t>(kind)];
}

int exit_code_of(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::Syntax:
    case ErrorKind::Binder:
    case ErrorKind::Unsupported:
      return 3;
    case ErrorKind::Usage:
      return 2;
    default:
      return 1;
  }
}

Error::Error(ErrorKind kind, std::string message, std::optional<Span> span, std::string hint)
    : kind_(kind),
      message_(quotes_rows(kind) ? std::move(message) : hide_url_secrets(std::move(message))),
      span_(span),
      hint_(std::move(hint)) {}

std::string Error::render(std::string_view sql, std::string_view origin) const {
  std::string text = fmt::format("error[{}]: {}\n", name_of(kind_), printable(message_));
  if (span_ && !sql.empty()) {
    text += underline(hide_url_secrets(std::string(sql)), origin, *span_);
  }
  if (!hint_.empty()) {
    text += fmt::format("help: {}\n", printable(hint_));
  }
  return text;
}

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorKind::Limit, "out of memory"};
  } catch (const std::exception& error) {
    return {ErrorKind::Internal, error.what()};
  } catch (...) {
    return {ErrorKind::Internal, "an unknown exception was thrown"};
  }
}

}  // namespace tenon
