#include <utility>

#include "connectors/bytes/codecs.h"
#include "connectors/bytes/text_stream.h"
#include "tests/unit/connectors/text_inputs.h"

namespace tenon::test {
namespace {

using namespace std::string_literals;
using io::Encoding;
using testing::HasSubstr;

/// Gives one byte at a time, and has nothing ready for a while before each.
class Trickle final : public io::ByteStream {
 public:
  explicit Trickle(std::string bytes) : bytes_(std::move(bytes)) {}

  io::Got read(char* out, size_t /*room*/) override {
    if (++polls_ % 40 != 0) {
      return {};
    }
    return bytes_.empty() ? io::Got{.ended = true} : io::Got{io::take_front(bytes_, out, 1)};
  }

 private:
  std::string bytes_;
  size_t polls_ = 0;
};

std::string trickled(std::string bytes, Encoding encoding = Encoding::Utf8) {
  io::TextStream stream(std::make_unique<Trickle>(std::move(bytes)), "t", {encoding});
  std::string text;
  while (!io::top_up(stream, text, text.size() + 3)) {
  }
  return text;
}

TEST(ByteStreams, JoinedArchivesMayPauseAnywhere) {
  const std::string repeats(300, 'a');
  for (const auto pack : {gzip, zstd}) {
    EXPECT_EQ(trickled(pack(repeats) + pack("") + pack("end")), repeats + "end");
  }
}

TEST(ByteStreams, AnArchiveThatIsCutAnywhereIsRefused) {
  for (const auto pack : {gzip, zstd}) {
    const std::string whole = pack("some text");
    for (size_t size = 1; size < whole.size(); ++size) {
      EXPECT_THAT(error_of([&] { trickled(whole + whole.substr(0, size)); }),
                  HasSubstr("data: it is cut short"));
    }
  }
}

TEST(ByteStreams, DamageIsToldInTheCodecsOwnWords) {
  EXPECT_THAT(error_of([] { trickled(gzip("text") + "rubbish"); }),
              HasSubstr("t: damaged gzip data: incorrect header check"));
  EXPECT_THAT(error_of([] { trickled(zstd("text") + "rubbish"); }),
              HasSubstr("t: damaged zstd data: Unknown frame descriptor"));
}

TEST(ByteStreams, ACompressorGoesOnAfterAFlushAndAfterAFrame) {
  for (const io::Codec codec : {io::Codec::Gzip, io::Codec::Zstd}) {
    io::Compressor compressor(codec);
    std::string packed;
    compressor.end_frame(packed);
    compressor.compress("one ", packed);
    compressor.flush(packed);
    compressor.flush(packed);
    compressor.compress("two", packed);
    compressor.end_frame(packed);
    EXPECT_EQ(trickled(packed), "one two");
  }
}

TEST(ByteStreams, ACharacterMayBeCutAnywhere) {
  EXPECT_EQ(trickled("\xff\xfez\0\xac\x20\x3d\xd8\x00\xde"s), "z€😀");
  EXPECT_EQ(trickled("\xfe\xff\0z\x20\xac\xd8\x3d\xde\x00"s), "z€😀");
  EXPECT_EQ(trickled("z\x80\xeb\x9f", Encoding::Windows1252), "z€ëŸ");
}

TEST(ByteStreams, WhatMeansNothingSpoilsOnlyItself) {
  EXPECT_EQ(trickled("\xff\xfe\x3d\xd8z\0\x00\xdez\0"s), "\xffz\xffz");
  EXPECT_EQ(trickled("\xff\xfez\0\x3d\xd8"s), "z\xff");
  EXPECT_EQ(trickled("\xff\xfez\0z"s), "z\xff");
  EXPECT_EQ(trickled("z\x81z", Encoding::Windows1252), "z\xffz");
}

}  // namespace
}  // namespace tenon::test
