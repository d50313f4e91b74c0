#include <cstring>
#include <random>

#include <arrow/array/array_dict.h>
#include <arrow/array/array_nested.h>
#include <arrow/array/array_run_end.h>
#include <arrow/array/util.h>
#include <arrow/buffer.h>
#include <arrow/extension/uuid.h>
#include <gmock/gmock.h>
#include <sys/mman.h>

#include "common/arrow/bits.h"
#include "common/arrow/export.h"
#include "common/arrow/import.h"
#include "common/arrow/stream.h"
#include "tests/unit/arrow/host_data.h"

namespace tenon::arrow_c {
namespace {

using namespace test;
using arrow::field;
using arrow::TimeUnit;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

/// A batch as a host hands it over.
struct Handed {
  explicit Handed(const HostBatch& batch) {
    ArrowArray exported{};
    EXPECT_TRUE(arrow::ExportRecordBatch(*batch, &exported, schema.get()).ok());
    array = adopt(&exported);
    columns = import_schema(*schema);
  }
  explicit Handed(const HostArray& column) : Handed(batch_of({{"c", column}})) {}

  Batch import(size_t begin = 0, size_t count = SIZE_MAX) const {
    return Importer(*schema, columns, "t").import(array, begin, count);
  }
  std::vector<std::string> lines() const { return lines_of(columns, import()); }
  /// The array, for a test to spoil.
  ArrowArray& raw() const { return const_cast<ArrowArray&>(*array); }

  Owned<ArrowSchema> schema;
  SharedArray array;
  Schema columns;
};

HostArray exported_column(const Schema& columns, Batch batch) {
  ArrowSchema schema{};
  ArrowArray array{};
  export_batch(columns, std::move(batch), &array);
  export_schema(columns, &schema);
  const HostBatch result = arrow::ImportRecordBatch(&array, &schema).ValueOrDie();
  EXPECT_EQ(result->ValidateFull().ToString(), "OK");
  return result->column(0);
}

/// Every slice of `column` must come back as that slice of `expected`.
void expect_round_trip(const HostArray& column, const HostArray& expected) {
  for (int64_t begin = 0; begin <= column->length(); ++begin) {
    const Handed sliced(column->Slice(begin));
    const Handed whole(column);
    for (const HostArray& result : {exported_column(sliced.columns, sliced.import()),
                                    exported_column(whole.columns, whole.import(begin))}) {
      ASSERT_TRUE(result->Equals(expected->Slice(begin)))
          << column->type()->ToString() << " from row " << begin << " became "
          << result->type()->ToString() << result->ToString();
    }
  }
}

using Sample = std::pair<std::shared_ptr<arrow::DataType>, std::string>;

std::vector<Sample> samples_that_keep_their_type() {
  const std::string numbers = "[1, null, 0, 127, 5, 6, 7, 8, null, 10]";
  const std::string lists = "[[1, null], null, [], [2, 3, 4]]";
  const arrow::FieldVector members = {field("i", arrow::int8()), field("s", arrow::utf8())};
  const std::string unions = R"([[5, 1], [9, "x"], [9, null], [5, null]])";
  return {
      {arrow::boolean(), "[true, null, false, true, true, false, true, false, true, null]"},
      {arrow::int8(), numbers},
      {arrow::uint16(), numbers},
      {arrow::int32(), numbers},
      {arrow::uint64(), "[18446744073709551615, null]"},
      {arrow::float16(), "[1.5, null, -2]"},
      {arrow::float32(), numbers},
      {arrow::float64(), numbers},
      {arrow::date32(), numbers},
      {arrow::timestamp(TimeUnit::MICRO), numbers},
      {arrow::timestamp(TimeUnit::MICRO, "UTC"), numbers},
      {arrow::time32(TimeUnit::SECOND), numbers},
      {arrow::time64(TimeUnit::NANO), numbers},
      {arrow::duration(TimeUnit::MILLI), numbers},
      {arrow::month_day_nano_interval(), "[[1, -2, 3000], null]"},
      {arrow::utf8(), R"(["a", null, "", "é and more than twelve bytes"])"},
      {arrow::binary(), R"(["\u0000", null])"},
      {arrow::fixed_size_binary(3), R"(["abc", null, "def"])"},
      {arrow::decimal128(10, 2), R"(["-1.25", null, "99999999.99"])"},
      {arrow::decimal128(38, 0), R"(["-99999999999999999999999999999999999999", null])"},
      {arrow::decimal256(60, 1), R"(["-1.5", null])"},
      {arrow::null(), "[null, null]"},
      {arrow::list(arrow::int32()), lists},
      {arrow::large_list(field("element", arrow::int64())), lists},
      {arrow::list_view(arrow::int8()), lists},
      {arrow::large_list_view(arrow::int8()), lists},
      {arrow::fixed_size_list(field("x", arrow::float32(), false), 2), "[[1, 2], null, [3, 4]]"},
      {arrow::map(arrow::utf8(), arrow::list(arrow::int8())),
       R"([[["a", [1]], ["b", null]], null, []])"},
      {arrow::struct_({field("a", arrow::int8(), false), field("b", arrow::struct_(members))}),
       R"([[1, [2, "x"]], null, [3, null], [4, [null, ""]]])"},
      {arrow::dense_union(members, {5, 9}), unions},
      {arrow::sparse_union(members, {5, 9}), unions},
  };
}

/// At the top these leave as the second type; inside a nested type they leave as they came.
std::vector<std::pair<Sample, Sample>> samples_that_are_converted() {
  const std::string texts = R"(["a", null, "", "twelve bytes", "more than twelve bytes"])";
  const auto micros = arrow::timestamp(TimeUnit::MICRO);
  const auto intervals = arrow::month_day_nano_interval();
  return {
      {{arrow::large_utf8(), texts}, {arrow::utf8(), texts}},
      {{arrow::utf8_view(), texts}, {arrow::utf8(), texts}},
      {{arrow::binary_view(), texts}, {arrow::binary(), texts}},
      {{arrow::timestamp(TimeUnit::SECOND), "[-2, null]"}, {micros, "[-2000000, null]"}},
      {{arrow::timestamp(TimeUnit::NANO), "[null, -3000]"}, {micros, "[null, -3]"}},
      {{arrow::timestamp(TimeUnit::MILLI, "Asia/Tokyo"), "[4]"},
       {arrow::timestamp(TimeUnit::MICRO, "UTC"), "[4000]"}},
      {{arrow::date64(), "[-86400000, null]"}, {arrow::date32(), "[-1, null]"}},
      {{arrow::decimal32(5, 1), R"(["-1.5"])"}, {arrow::decimal128(5, 1), R"(["-1.5"])"}},
      {{arrow::decimal64(18, 1), R"(["-1.5"])"}, {arrow::decimal128(18, 1), R"(["-1.5"])"}},
      {{arrow::month_interval(), "[14]"}, {intervals, "[[14, 0, 0]]"}},
      {{arrow::day_time_interval(), "[[2, 3]]"}, {intervals, "[[0, 2, 3000000]]"}},
  };
}

void expect_round_trip_inside_a_list(const Sample& sample) {
  const HostArray lists = array_of(arrow::list(sample.first), "[[], " + sample.second + ", null]");
  expect_round_trip(lists, lists);
}

TEST(RoundTrip, TypesLeaveAsTheyCame) {
  for (const Sample& sample : samples_that_keep_their_type()) {
    const HostArray column = array_of(sample.first, sample.second);
    expect_round_trip(column, column);
    expect_round_trip_inside_a_list(sample);
  }
}

TEST(RoundTrip, OtherSpellingsOfSqlTypesAreConverted) {
  for (const auto& [from, to] : samples_that_are_converted()) {
    expect_round_trip(array_of(from.first, from.second), array_of(to.first, to.second));
    expect_round_trip_inside_a_list(from);
  }
}

TEST(RoundTrip, DictionariesAndRunsBecomeTheirValues) {
  const HostArray values =
      array_of(arrow::large_utf8(), R"(["skipped", "a", null, "b"])")->Slice(1);
  const HostArray expected = array_of(arrow::utf8(), R"(["a", "a", null, null, "b"])");
  const HostArray indexes = array_of(arrow::uint8(), "[0, 0, 1, null, 2]");
  expect_round_trip(*arrow::DictionaryArray::FromArrays(indexes, values), expected);
  const HostArray ends = array_of(arrow::int16(), "[2, 4, 5]");
  expect_round_trip(*arrow::RunEndEncodedArray::Make(5, ends, values), expected);
}

TEST(RoundTrip, DictionariesOfShortAndLongText) {
  const std::string longer = '"' + std::string(60, 'x') + '"';
  const HostArray values =
      array_of(arrow::utf8(), R"(["skipped", "a", "", )" + longer + R"(, "z"])");
  const HostArray indexes = array_of(arrow::int32(), "[0, 3, null, 2, 1, 0]");
  expect_round_trip(*arrow::DictionaryArray::FromArrays(indexes, values->Slice(1)),
                    array_of(arrow::utf8(), R"(["a", "z", null, )" + longer + R"(, "", "a"])"));
}

TEST(RoundTrip, UuidsAreTheExtensionType) {
  const HostArray uuids = arrow::ExtensionType::WrapArray(
      arrow::extension::uuid(),
      array_of(arrow::fixed_size_binary(16), R"(["0123456789abcdef", null])"));
  EXPECT_THAT(Handed(uuids).lines(), ElementsAre("30313233-3435-3637-3839-616263646566", "NULL"));
  expect_round_trip(uuids, uuids);
}

TEST(Import, AddsTheOffsetOfTheBatchItself) {
  const Handed handed(array_of(arrow::utf8(), R"(["a", "b", null, "d", "e"])")->Slice(1));
  handed.raw().offset = 1;
  handed.raw().length = 2;
  handed.raw().children[0]->null_count = -1;
  EXPECT_THAT(handed.lines(), ElementsAre("NULL", "d"));
}

TEST(Import, SharesMemoryInBothDirections) {
  HostArray column = array_of(arrow::utf8(), R"([null, "a", "b"])");
  const std::weak_ptr<arrow::Buffer> text = column->data()->buffers[2];
  HostArray result;
  {
    const Handed handed(std::exchange(column, nullptr));
    Batch batch = handed.import(1);
    EXPECT_EQ(batch.columns[0].valid, nullptr);
    result = exported_column(handed.columns, std::move(batch));
  }
  ASSERT_FALSE(text.expired());
  EXPECT_EQ(result->data()->buffers[2]->data(), text.lock()->data());
  EXPECT_EQ(result->data()->buffers[0], nullptr);
  result.reset();
  EXPECT_TRUE(text.expired());
}

TEST(Import, CutsMoreThanTwoGibibytesOfTextIntoBatches) {
  constexpr int64_t kGibibyte = int64_t{1} << 30;
  void* text = mmap(nullptr, 3 * kGibibyte, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(text, MAP_FAILED);
  const auto offsets =
      arrow::Buffer::FromVector<int64_t>({0, kGibibyte, 2 * kGibibyte, 3 * kGibibyte});
  const auto bytes = arrow::Buffer::Wrap(static_cast<char*>(text), 3 * kGibibyte);
  const Handed handed(arrow::MakeArray(
      arrow::ArrayData::Make(arrow::large_binary(), 3, {nullptr, offsets, bytes})));
  EXPECT_EQ(handed.import().rows, 1U);
  EXPECT_EQ(handed.import(2).columns[0].bytes_at(0).data(),
            static_cast<char*>(text) + (2 * kGibibyte));
  munmap(text, 3 * kGibibyte);
}

TEST(Import, RefusesValuesThatWouldBeLost) {
  const auto failure = [](const std::shared_ptr<arrow::DataType>& type, std::string_view json) {
    const HostArray counts = array_of(arrow::int64(), json);
    return failure_of([&] { Handed(*counts->View(type)).import(); });
  };
  EXPECT_EQ(failure(arrow::timestamp(TimeUnit::NANO), "[1000, 1001]"),
            "input: column \"c\" of \"t\": the timestamp of 1001 nanoseconds is finer than a "
            "microsecond; declare the column as TIMESTAMP_NS");
  EXPECT_THAT(failure(arrow::timestamp(TimeUnit::SECOND), "[9300000000000]"),
              HasSubstr("out of range for TIMESTAMP"));
  EXPECT_THAT(failure(arrow::date64(), "[5]"), HasSubstr("not a whole number of days"));
  EXPECT_THAT(failure(arrow::decimal64(2, 0), "[100]"), HasSubstr("out of range for DECIMAL(2,0)"));
}

TEST(Import, IgnoresWhatLiesBehindNull) {
  const auto data = array_of(arrow::timestamp(TimeUnit::NANO), "[1000, null]")->data();
  data->buffers[1] = arrow::Buffer::FromVector<int64_t>({1000, 1});
  EXPECT_THAT(Handed(arrow::MakeArray(data)).lines(),
              ElementsAre("1970-01-01 00:00:00.000001", "NULL"));
}

TEST(Import, RefusesMalformedArrays) {
  const HostArray values = array_of(arrow::utf8(), R"(["a"])");
  const Handed bad_index(std::make_shared<arrow::DictionaryArray>(
      arrow::dictionary(arrow::int8(), arrow::utf8()), array_of(arrow::int8(), "[-1]"), values));
  EXPECT_THAT(failure_of([&] { bad_index.import(); }), HasSubstr("points outside"));

  const Handed handed(values);
  handed.raw().length = 2;
  EXPECT_THAT(failure_of([&] { handed.import(); }), HasSubstr("shorter than its batch"));
  const Handed numbers(array_of(arrow::int8(), "[1]"));
  const Importer importer(*handed.schema, handed.columns, "t");
  EXPECT_THAT(failure_of([&] { importer.import(numbers.array, 0, 1); }),
              AllOf(HasSubstr("column \"c\""), HasSubstr("layout")));
}

class Declared : public testing::Test {
 protected:
  Handed handed_{batch_of({{"extra", array_of(arrow::null(), "[null]")},
                           {"Name", array_of(arrow::utf8(), R"(["x"])")},
                           {"id", array_of(arrow::int64(), "[1]")}})};
};

TEST_F(Declared, ColumnsAreFoundByName) {
  const Schema declared = {
      {"ID", TypeId::BigInt}, {"name", TypeId::Varchar}, {"extra", TypeId::Date}};
  const Importer importer(*handed_.schema, declared, "t", {true, false, true});
  EXPECT_THAT(lines_of(declared, importer.import(handed_.array, 0, 1)), ElementsAre("1|NULL"));
}

TEST_F(Declared, ADifferenceNamesTheColumn) {
  EXPECT_EQ(failure_of([&] { Importer(*handed_.schema, {{"id", TypeId::Integer}}, "t"); }),
            "input: column \"id\" of \"t\" is declared INTEGER, but the data has BIGINT");
  EXPECT_EQ(failure_of([&] { Importer(*handed_.schema, {{"age", TypeId::Integer}}, "t"); }),
            "input: column \"age\" of \"t\" is missing from the data");
}

TEST_F(Declared, AnImporterKnowsItsSchema) {
  const Handed text(array_of(arrow::list(arrow::utf8()), "[]"));
  const Importer importer(*text.schema, text.columns, "t");
  EXPECT_TRUE(importer.matches(*Handed(array_of(arrow::list(arrow::utf8()), "[[]]")).schema));
  EXPECT_FALSE(importer.matches(*Handed(array_of(arrow::list(arrow::large_utf8()), "[]")).schema));
  EXPECT_FALSE(importer.matches(*handed_.schema));
}

TEST(Export, AColumnMayOutliveItsBatch) {
  const Handed handed(array_of(arrow::int32(), "[7, null]"));
  Owned<ArrowArray> batch;
  export_batch(handed.columns, handed.import(), batch.get());
  Owned<ArrowArray> column(batch->children[0]);
  batch = {};
  EXPECT_TRUE((*arrow::ImportArray(column.get(), arrow::int32()))
                  ->Equals(array_of(arrow::int32(), "[7, null]")));
}

TEST(Export, RefusesAnIntervalTooLongForNanoseconds) {
  ColumnBuilder builder(Storage::Int128);
  builder.append(Interval{.micros = INT64_MAX / 2});
  const Batch batch{1, {builder.finish()}};
  EXPECT_THAT(failure_of([&] { exported_column({{"span", TypeId::Interval}}, batch); }),
              HasSubstr("limit: column \"span\""));
}

TEST(Stream, CarriesBatchesAndThenAFailure) {
  const Handed handed(array_of(arrow::int32(), "[1, 2]"));
  ArrowArrayStream stream{};
  auto next = [&, calls = 0]() mutable -> std::optional<Batch> {
    return calls++ == 0 ? handed.import() : throw Error(ErrorKind::Trap, "overflow");
  };
  export_stream(handed.columns, std::move(next), &stream);
  StreamReader reader(&stream, "t");
  EXPECT_EQ(import_schema(reader.schema()), handed.columns);
  EXPECT_EQ(reader.next()->length, 2);
  EXPECT_EQ(failure_of([&] { reader.next(); }),
            "input: the Arrow stream of \"t\" failed: error[trap]: overflow");
  EXPECT_THAT(failure_of([&] { StreamReader(&stream, "t"); }), HasSubstr("already consumed"));
}

TEST(Bits, AgreeWithOneBitAtATime) {
  std::mt19937 random(1);
  for (size_t count = 1; count < 200; ++count) {
    std::vector<uint8_t> bytes(count, 1);
    for (size_t zeros = count % 4; zeros > 0; --zeros) {
      bytes[random() % count] = 0;
    }
    std::vector<uint8_t> bits((count + 7) / 8);
    ASSERT_EQ(bytes_to_bits(bytes.data(), count, bits.data()),
              static_cast<size_t>(std::ranges::count(bytes, 1)));
    for (size_t first = 0; first < count; ++first) {
      ASSERT_EQ(bit_at(bits.data(), first), bytes[first] == 1);
      std::vector<uint8_t> rest(count - first);
      bits_to_bytes(bits.data(), first, rest.size(), rest.data());
      ASSERT_TRUE(std::equal(rest.begin(), rest.end(), bytes.begin() + first));
      ASSERT_EQ(all_bits_set(bits.data(), first, rest.size()), std::ranges::count(rest, 0) == 0);
    }
  }
}

}  // namespace
}  // namespace tenon::arrow_c
