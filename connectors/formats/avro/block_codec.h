#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "common/buffer.h"

namespace arrow::util {
class Codec;
}

namespace tenon::io::avro {

/// The compression of a container file's blocks.
class BlockCodec {
 public:
  /// `name` is the file's `avro.codec`. Throws Damage for one that is not known.
  explicit BlockCodec(std::string_view name);

  /// The result lies in `block` or in `room`, which grows only as bytes come out.
  std::string_view decompress(std::string_view block, Buffer& room) const;
  std::string compress(std::string_view rows) const;

 private:
  std::string_view inflate(std::string_view block, Buffer& room) const;
  std::string_view unsnap(std::string_view block, Buffer& room) const;

  std::string name_;
  /// Null for `null`.
  std::shared_ptr<arrow::util::Codec> codec_;
};

}  // namespace tenon::io::avro
