#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "connectors/bytes/inflating_stream.h"
#include "connectors/bytes/transcoder.h"

namespace tenon::io {

/// Saved in positions: add to the end.
enum class Encoding : uint8_t {
  /// Every byte so far is ASCII. The first that is not decides between UTF-8 and Windows-1252.
  Undecided,
  Utf8,
  Windows1252,
  Utf16Little,
  Utf16Big,
  /// Any other that iconv knows.
  Named,
};

/// What is said of a file's encoding.
struct GivenEncoding {
  Encoding encoding = Encoding::Undecided;
  /// For Encoding::Named, and for UTF-16.
  std::string name;
};

/// Nothing if iconv does not know the name.
std::optional<GivenEncoding> parse_encoding(std::string_view name);

/// The text of a byte stream as UTF-8: decompressed, converted, and without a byte order mark.
///
/// What has no meaning in its encoding comes out as invalid UTF-8, so that the record that holds
/// it is refused, and no other.
class TextStream final : public ByteStream {
 public:
  /// A byte order mark overrules `encoding`.
  TextStream(std::unique_ptr<ByteStream> source, std::string name, GivenEncoding encoding);

  Got read(char* out, size_t room) override;
  bool skip(uint64_t count) override;

  /// Settles an undecided encoding.
  void assume(Encoding encoding);

  Encoding encoding() const { return encoding_; }
  std::string_view encoding_name() const;
  std::string_view compression() const { return source_.compression(); }
  bool is_inside_frame() const { return source_.is_inside_frame(); }
  /// What it has taken from its source, and not yet given.
  size_t held_bytes() const { return source_.held_bytes() + held_.size() + converted_.size(); }

 private:
  bool read_byte_order_mark();
  Got read_ascii(char* out, size_t room);
  bool decide();
  size_t unit_bytes() const;
  Got read_converted(char* out, size_t room);

  InflatingStream source_;
  Encoding encoding_;
  std::string given_name_;
  bool started_ = false;
  std::string held_;
  std::optional<Transcoder> transcoder_;
  std::string converted_;
};

}  // namespace tenon::io
