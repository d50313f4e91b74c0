#include <cmath>
#include <random>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "common/nested_encoding.h"
#include "common/text/convert.h"
#include "common/text/nested_text.h"
#include "common/text/opaque.h"

namespace tenon {
namespace {

using Items = std::vector<std::optional<Datum>>;

Datum text(std::string_view bytes) {
  return Datum::of_bytes(bytes);
}

std::string json(const Type& type, Datum value) {
  std::string out;
  append_json(type, value, out);
  return out;
}

template <typename T>
std::string bytes_of(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

class Nested : public testing::Test {
 protected:
  Datum encode(const Type& type, const Items& items) {
    return text(encode_nested(*type.nested, items, arena_));
  }

  Datum sample_user() {
    const Datum tags = encode(tags_, {text("a"), std::nullopt, text("b,c")});
    return encode(user_, {Datum::of<int64_t>(-7), std::nullopt, tags});
  }

  Arena arena_;
  Type tags_ = list_type(TypeId::Varchar);
  Type user_ =
      struct_type({{"id", TypeId::BigInt}, {"full name", TypeId::Varchar}, {"tags", tags_}});
};

TEST_F(Nested, FieldsReadBack) {
  const std::string_view user = sample_user().bytes();
  EXPECT_EQ(struct_field(*user_.nested, user, 0)->as<int64_t>(), -7);
  EXPECT_FALSE(struct_field(*user_.nested, user, 1));
  EXPECT_FALSE(struct_field(*user_.nested, user, 3));
  const NestedView tags(*tags_.nested, struct_field(*user_.nested, user, 2)->bytes());
  ASSERT_EQ(tags.size(), 3U);
  EXPECT_FALSE(tags[1]);
  EXPECT_EQ(tags[2]->bytes(), "b,c");
}

TEST_F(Nested, EncodingIsFixedBecauseCheckpointsHoldIt) {
  using std::string_view_literals::operator""sv;
  EXPECT_EQ(encode(tags_, {text("hi"), std::nullopt}).bytes(), "\2\0\0\0\2\0\0\0\2\0\0\x80hi"sv);
}

TEST_F(Nested, NamesAreDuckDbs) {
  EXPECT_EQ(user_.name(), "STRUCT(id BIGINT, \"full name\" VARCHAR, tags VARCHAR[])");
  EXPECT_EQ(map_type(TypeId::Varchar, tags_).name(), "MAP(VARCHAR, VARCHAR[])");
}

TEST_F(Nested, RendersAsTextAndJson) {
  EXPECT_EQ(format_value(user_, sample_user()),
            "{'id': -7, 'full name': NULL, 'tags': [a, NULL, 'b,c']}");
  EXPECT_EQ(json(user_, sample_user()), R"({"id":-7,"full name":null,"tags":["a",null,"b,c"]})");

  const Type map = map_type(TypeId::Integer, TypeId::Timestamp);
  const Datum value = encode(map, {Datum::of(1), Datum::of<int64_t>(0), Datum::of(2), {}});
  EXPECT_EQ(format_value(map, value), "{1='1970-01-01 00:00:00', 2=NULL}");
  EXPECT_EQ(json(map, value), R"({"1":"1970-01-01 00:00:00","2":null})");
}

TEST_F(Nested, QuotesTextAsDuckDbDoes) {
  const Datum list = encode(tags_, {text("x y"), text("it's"), text(""), text("Null"), text(" a"),
                                    text("a\\b"), text("a\\,b"), text("a=b")});
  EXPECT_EQ(format_value(tags_, list), R"([x y, 'it\'s', '', 'Null', ' a', a\b, 'a\\,b', 'a=b'])");
}

TEST_F(Nested, JsonNumbersAreValidJson) {
  EXPECT_EQ(json(TypeId::Double, Datum::of(std::nan(""))), "\"NaN\"");
  EXPECT_EQ(json(TypeId::Float, Datum::of(-INFINITY)), "\"-Infinity\"");
  EXPECT_EQ(json(Type::decimal(2, 2), Datum::of<int64_t>(-50)), "-0.50");
}

TEST_F(Nested, DamagedBytesStayInBounds) {
  const std::string whole(sample_user().bytes());
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    std::vector<char> damaged(whole.begin(), whole.end() - (random() % whole.size()));
    damaged[random() % damaged.size()] = static_cast<char>(random());
    const std::string_view bytes(damaged);
    for (const size_t field : {1, 2}) {
      if (const std::optional<Datum> item = struct_field(*user_.nested, bytes, field)) {
        ASSERT_GE(item->bytes().data(), bytes.data());
        ASSERT_LE(item->bytes().data() + item->bytes().size(), bytes.data() + bytes.size());
      }
    }
    ASSERT_TRUE(json(user_, text(bytes)).ends_with('}'));
  }
}

TEST(Opaque, CarriedTypesHaveText) {
  EXPECT_EQ(format_opaque("ttm", bytes_of<int32_t>(1500)), "00:00:01.5");
  EXPECT_EQ(format_opaque("ttn", bytes_of<int64_t>(1'500'000'001)), "00:00:01.500000001");
  EXPECT_EQ(format_opaque("tDs", bytes_of<int64_t>(-90'061)), "-25:01:01");
  EXPECT_EQ(format_opaque("e", bytes_of<uint16_t>(0xBE00)), "-1.5");
  EXPECT_EQ(format_opaque("w:2", "a\n"), "a\\x0A");
  EXPECT_EQ(format_opaque("d:50,3,256", bytes_of<Int128>(-5) + bytes_of<Int128>(-1)), "-0.005");
  EXPECT_EQ(format_opaque("d:50,0,256", bytes_of<Int128>(0) + bytes_of<Int128>(1)),
            "340282366920938463463374607431768211456");
}

}  // namespace
}  // namespace tenon
