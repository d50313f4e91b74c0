#include "connectors/postgres/held_messages.h"

#include "connectors/filesystems/local/spill_file.h"
#include "connectors/postgres/wire.h"

namespace tenon::io::postgres {

void HeldMessages::add(std::string_view message) {
  if (block_.size() > portion_.bytes()) {
    if (file_ == nullptr) {
      file_ = open_spill_file();
    }
    file_->append(block_);
    spilled_sizes_.push_back(block_.size());
    block_.clear();
  }
  append_number(static_cast<uint32_t>(message.size()), block_);
  block_ += message;
}

void HeldMessages::release(const std::function<void(std::string_view)>& take) {
  const auto take_all = [&](std::string_view block) {
    for (Wire in(block); !in.rest().empty();) {
      take(in.bytes(in.number<uint32_t>()));
    }
  };
  std::string spilled;
  uint64_t offset = 0;
  for (const size_t size : spilled_sizes_) {
    spilled.resize(size);
    file_->read(offset, spilled);
    offset += size;
    take_all(spilled);
  }
  take_all(block_);
  clear();
}

void HeldMessages::clear() {
  block_.clear();
  file_.reset();
  spilled_sizes_.clear();
}

}  // namespace tenon::io::postgres
