#include "runtime/events/store.h"

#include <array>
#include <cstring>

#include "common/error.h"

namespace tenon::runtime {
namespace {

constexpr uint32_t kErased = UINT32_MAX;
using Sizes = std::array<uint32_t, 2>;

}  // namespace

void Changes::append_sizes(uint32_t key, uint32_t value) {
  const Sizes sizes{key, value};
  log_.append(reinterpret_cast<const char*>(sizes.data()), sizeof sizes);
}

void Changes::put(std::string_view key, std::string_view value) {
  if (key.size() + value.size() > INT32_MAX) {
    throw Error(ErrorKind::Limit, "a stored row may take at most 2 GiB");
  }
  append_sizes(key.size(), value.size());
  log_.append(key).append(value);
}

void Changes::erase(std::string_view key) {
  append_sizes(key.size(), kErased);
  log_.append(key);
}

void Changes::take(Changes& later) {
  if (log_.empty()) {
    log_.swap(later.log_);
  } else {
    log_ += later.log_;
  }
  later.clear();
}

void Changes::visit(const std::function<void(const Change&)>& visit) const {
  for (std::string_view rest = log_; !rest.empty();) {
    Sizes sizes;
    std::memcpy(sizes.data(), rest.data(), sizeof sizes);
    Change change{.key = rest.substr(sizeof sizes, sizes[0])};
    rest.remove_prefix(sizeof sizes + sizes[0]);
    if (sizes[1] != kErased) {
      change.value = rest.substr(0, sizes[1]);
      rest.remove_prefix(sizes[1]);
    }
    visit(change);
  }
}

}  // namespace tenon::runtime
