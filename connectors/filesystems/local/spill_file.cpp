#include "connectors/filesystems/local/spill_file.h"

#include "connectors/filesystems/local/temporary_copy.h"

namespace tenon::io {
namespace {

class TemporaryRows final : public runtime::SpillFile {
 public:
  void append(std::string_view bytes) override { copy_.append(bytes); }
  void read(uint64_t offset, std::span<char> bytes) const override {
    copy_.file()->read_known(offset, bytes.data(), bytes.size());
  }

 private:
  TemporaryCopy copy_{"the rows that outgrow memory_limit"};
};

}  // namespace

std::unique_ptr<runtime::SpillFile> open_spill_file() {
  return std::make_unique<TemporaryRows>();
}

}  // namespace tenon::io
