#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace tenon::io {

/// Turns text of another encoding into UTF-8, by iconv. A unit that means nothing comes out as the
/// byte 0xff, which no UTF-8 holds.
class Transcoder {
 public:
  static bool knows(std::string_view encoding);

  /// A character is made of units of `unit_bytes`. If the encoding `is_code_page`, every byte is a
  /// character of its own, and ASCII stays as it is.
  Transcoder(std::string_view encoding, size_t unit_bytes, bool is_code_page);
  Transcoder(const Transcoder&) = delete;
  Transcoder& operator=(const Transcoder&) = delete;
  ~Transcoder();

  /// Appends to `text`, and returns how many of the `bytes` it used. That leaves a character that
  /// is cut off, unless they are the `last`.
  size_t convert(std::string_view bytes, bool last, std::string& text);

 private:
  size_t convert_units(std::string_view bytes, std::string& text);
  void end_text(std::string& text);
  void convert_single_bytes(std::string_view bytes, std::string& text) const;

  void* converter_;
  size_t unit_bytes_;
  /// What iconv makes of each single byte above ASCII. Most of such text is ASCII, which is copied
  /// many times faster than iconv converts it.
  std::vector<std::string> high_bytes_;
};

}  // namespace tenon::io
