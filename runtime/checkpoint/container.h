#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "common/error.h"

/// The bytes of a checkpoint: a header, then frames that are each checked before they are read.
/// docs/checkpoints.md has the format.
namespace tenon::runtime {

inline constexpr uint32_t kCheckpointVersion = 2;

/// Takes the bytes of a checkpoint, piece by piece.
using CheckpointSink = std::function<void(std::string_view bytes)>;
/// Fills `buffer` with the next bytes of a checkpoint, and returns fewer only at its end.
using CheckpointSource = std::function<size_t(std::span<char> buffer)>;

Error damaged_checkpoint(std::string_view how);

class CheckpointWriter {
 public:
  explicit CheckpointWriter(const CheckpointSink& sink);

  void bytes(const void* data, size_t size);
  template <typename T>
    requires std::is_arithmetic_v<T>
  void number(T value) {
    bytes(&value, sizeof value);
  }
  void text(std::string_view text);
  void finish();

 private:
  void write_frame();
  void write_checked(std::string_view bytes);

  const CheckpointSink& sink_;
  std::string frame_;
  uint32_t checksum_ = 0;
};

/// Throws error[checkpoint] for anything but a whole checkpoint of a known version.
class CheckpointReader {
 public:
  explicit CheckpointReader(const CheckpointSource& source);

  uint32_t version() const { return version_; }
  void bytes(void* data, size_t size);
  template <typename T>
    requires std::is_arithmetic_v<T>
  T number() {
    if constexpr (std::is_same_v<T, bool>) {
      return number<uint8_t>() != 0;
    } else {
      T value;
      bytes(&value, sizeof value);
      return value;
    }
  }
  std::string text();
  /// Passes over all that is left, and says whether there was any. It stands for `finish`.
  bool skip_rest();
  void finish();

 private:
  void read_frame();
  void read_checked(void* data, size_t size);

  const CheckpointSource& source_;
  std::string frame_;
  size_t used_ = 0;
  uint32_t version_ = 0;
  uint32_t checksum_ = 0;
};

}  // namespace tenon::runtime
