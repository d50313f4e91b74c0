#include "connectors/files/sets/rotation.h"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "common/names.h"
#include "connectors/bytes/byte_scan.h"
#include "connectors/formats/registry/formats.h"

namespace tenon::io {
namespace {

std::string_view without_compression(std::string_view path) {
  return compression_of_path(path) == OutputCompression::None ? path
                                                              : path.substr(0, path.rfind('.'));
}

std::string_view name_of(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

std::vector<std::string> original_names(std::string_view name) {
  const std::string_view plain = without_compression(name);
  const size_t dot = plain.rfind('.');
  std::vector<std::string> originals;
  for (size_t at = 1; at < name.size(); ++at) {
    if (!std::string_view(".-_").contains(name[at])) {
      continue;
    }
    originals.emplace_back(name.substr(0, at));
    if (dot != std::string_view::npos && at < dot) {
      originals.push_back(std::string(name.substr(0, at)).append(plain.substr(dot)));
    }
  }
  return originals;
}

}  // namespace

std::string_view unrotated_name(std::string_view path) {
  const std::string_view plain = without_compression(path);
  const size_t name_begin = plain.rfind('/') + 1;
  const size_t last_letter = plain.find_last_not_of("0123456789.-_");
  if (last_letter == std::string_view::npos || last_letter < name_begin) {
    return path;
  }
  const size_t cut = plain.find_first_of(".-", last_letter);
  const bool is_numbered = cut < plain.size() - 1 && is_digit(plain[cut + 1]);
  return is_numbered ? path.substr(0, cut) : path;
}

bool are_kin(std::string_view copy, std::string_view original) {
  return unrotated_name(name_of(copy)) == unrotated_name(name_of(original)) ||
         std::ranges::contains(original_names(name_of(copy)), name_of(original));
}

Originals::Originals(const std::vector<ListedFile>& files) {
  for (const ListedFile& file : files) {
    files_[name_of(file.path)].emplace(file.path, &file);
  }
}

std::vector<const ListedFile*> Originals::of(std::string_view copy) const {
  constexpr size_t kFew = 16;
  const std::string folder(copy.substr(0, copy.rfind('/') + 1));
  std::vector<const ListedFile*> originals;
  for (const std::string& name : original_names(name_of(copy))) {
    const auto named = files_.find(name);
    if (named == files_.end()) {
      continue;
    }
    const auto& by_path = named->second;
    if (const auto beside = by_path.find(folder + name); beside != by_path.end()) {
      originals.push_back(beside->second);
    } else if (by_path.size() <= kFew) {
      std::ranges::copy(by_path | std::views::values, std::back_inserter(originals));
    }
  }
  return originals;
}

void warn_of_copy(Warnings& warnings, std::string_view copy, std::string_view original) {
  warnings.add(
      fmt::format("{} is taken for a copy of {}, so the rows that both have are not read again",
                  printable(copy), printable(original)));
}

}  // namespace tenon::io
