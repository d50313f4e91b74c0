#include "common/url.h"

#include <algorithm>
#include <array>
#include <vector>

#include "common/names.h"
#include "common/options.h"

namespace tenon {
namespace {

constexpr std::string_view kAfterScheme = "://";
constexpr size_t kNowhere = std::string_view::npos;

/// Where the parts of `scheme://login@place?query` begin. A part that is absent is empty.
struct UrlParts {
  size_t login;
  size_t place;
  size_t query;
};

/// `rest` follows the scheme. A password may hold a `/` that was not escaped, which shows in a
/// port that is no number.
size_t length_of_login(std::string_view rest) {
  const std::string_view authority = rest.substr(0, rest.find_first_of("/?#"));
  if (authority.contains('@')) {
    return authority.rfind('@') + 1;
  }
  const size_t colon = authority.starts_with('[') ? kNowhere : authority.find(':');
  const bool has_bad_port =
      colon != kNowhere && (authority.ends_with(':') ||
                            authority.find_first_not_of("0123456789", colon + 1) != kNowhere);
  return has_bad_port && rest.contains('@') ? rest.find('@') + 1 : 0;
}

/// In S3's globs `?` is a wildcard, unless `name=` follows it.
size_t start_of_s3_query(std::string_view url, size_t from) {
  size_t mark = url.find('?', from);
  while (mark != kNowhere && url.find('=', mark) >= url.find('/', mark)) {
    mark = url.find('?', mark + 1);
  }
  return mark;
}

UrlParts parts_of_url(std::string_view url) {
  const size_t login = url.find(kAfterScheme) + kAfterScheme.size();
  const size_t place = login + length_of_login(url.substr(login));
  const size_t query = same_name(url.substr(0, login), "s3://") ? start_of_s3_query(url, place)
                                                                : url.find_first_of("?#", place);
  return {login, place, std::min(query, url.size())};
}

/// A quoted URL ends with its quote, and any other at white space.
size_t end_of_url(std::string_view text, size_t begin) {
  const char before = begin > 0 ? text[begin - 1] : ' ';
  if (before != '\'' && before != '"') {
    return std::min(text.find_first_of(" \t\r\n", begin), text.size());
  }
  size_t end = begin;
  while (end < text.size() && text[end] != '\n') {
    const bool is_doubled = end + 1 < text.size() && text[end + 1] == before;
    if (text[end] == before && !is_doubled) {
      break;
    }
    end += text[end] == before ? 2 : 1;
  }
  return end;
}

/// Of the scheme that `text` ends with, or 0.
size_t length_of_last_scheme(std::string_view text) {
  constexpr std::array<std::string_view, 3> kSchemes = {"https", "http", "s3"};
  const auto* found = std::ranges::find_if(kSchemes, [&](std::string_view scheme) {
    return same_name(text.substr(text.size() - std::min(text.size(), scheme.size())), scheme);
  });
  return found == kSchemes.end() ? 0 : found->size();
}

}  // namespace

bool is_url(std::string_view path) {
  const size_t end = path.find(kAfterScheme);
  return end != kNowhere && end > 0 &&
         lower_ascii(path.substr(0, end))
                 .find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789+-") == kNowhere;
}

std::string shown_path(std::string_view path) {
  if (!is_url(path)) {
    return std::string(path);
  }
  const auto [login, place, query] = parts_of_url(path);
  return std::string(path.substr(0, login)).append(path.substr(place, query - place));
}

std::string shown_paths(std::string_view list) {
  std::vector<std::string> paths = unpack_list(list);
  std::ranges::transform(paths, paths.begin(), shown_path);
  return pack_list(paths);
}

std::string hide_url_secrets(std::string text) {
  size_t at = text.find(kAfterScheme);
  while (at != kNowhere) {
    const std::string_view all = text;
    const size_t begin = at - length_of_last_scheme(all.substr(0, at));
    const size_t end = begin < at ? end_of_url(all, begin) : at + 1;
    if (begin < at) {
      const auto [login, place, query] = parts_of_url(all.substr(begin, end - begin));
      // The `@` and the `?` stay, to show what was there.
      std::fill_n(text.data() + begin + login, place > login ? place - login - 1 : 0, '*');
      std::fill(text.data() + std::min(begin + query + 1, end), text.data() + end, '*');
    }
    at = text.find(kAfterScheme, end);
  }
  return text;
}

}  // namespace tenon
