#include <random>

#include <fcntl.h>
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "common/nested_encoding.h"
#include "connectors/formats/lines/digits.h"
#include "connectors/formats/lines/json_rows.h"
#include "connectors/formats/parquet/parquet_tuning.h"
#include "connectors/output.h"
#include "tests/unit/arrow/host_data.h"
#include "tests/unit/connectors/scratch_files.h"

namespace tenon::io {
namespace {

using test::failure_of;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;
using Texts = std::vector<std::optional<std::string>>;

struct Rows {
  Schema columns;
  Batch batch;

  Rows& add(const std::string& name, const Type& type, const Texts& values) {
    ColumnBuilder builder(type.storage());
    Arena arena;
    for (const std::optional<std::string>& text : values) {
      const std::optional<Datum> value = text ? parse_value(type, *text, arena) : std::nullopt;
      EXPECT_EQ(value.has_value(), text.has_value());
      builder.append_datum(value);
    }
    columns.push_back({name, type});
    batch.rows = values.size();
    batch.columns.push_back(builder.finish());
    return *this;
  }
};

Rows numbered_rows(size_t count) {
  Texts numbers;
  Texts labels;
  for (size_t i = 0; i < count; ++i) {
    numbers.emplace_back(std::to_string(i * 7919));
    labels.emplace_back(std::string(i % 70, i % 5003 == 1 ? '"' : 'x'));
  }
  return Rows().add("n", TypeId::BigInt, numbers).add("label", TypeId::Varchar, labels);
}

Rows rows_of_every_type() {
  Rows rows;
  const std::vector<std::pair<Type, std::string>> values = {
      {TypeId::Boolean, "true"},
      {TypeId::TinyInt, "-128"},
      {TypeId::UBigInt, "18446744073709551615"},
      {TypeId::Float, "nan"},
      {TypeId::Double, "1e+20"},
      {Type::decimal(2, 2), "-.50"},
      {Type::decimal(30, 1), "1.5"},
      {TypeId::Blob, "a,\\x00"},
      {TypeId::Uuid, "00000000-0000-0000-0000-00000000000a"},
      {TypeId::Date, "2024-02-29"},
      {TypeId::TimestampTz, "2024-02-29 01:02:03+00"},
      {TypeId::Interval, "1 day"},
  };
  for (const auto& [type, text] : values) {
    rows.add(std::string(1, static_cast<char>('a' + rows.columns.size())), type, {text, {}});
  }
  const Type list = list_type(TypeId::Integer);
  const std::vector<std::optional<Datum>> items = {Datum::of(1), std::nullopt};
  Arena arena;
  rows.add("m", TypeId::Varchar, {std::string(encode_nested(*list.nested, items, arena)), {}});
  rows.columns.back().type = list;
  return rows;
}

class Sinks : public test::ScratchFiles {
 protected:
  std::unique_ptr<Sink> open(const std::string& name, const Rows& rows, WriteRequest request = {}) {
    request.path = name.starts_with('/') ? name : path(name);
    request.columns = rows.columns;
    return open_output(request);
  }

  std::string written(const std::string& name, const Rows& rows, WriteRequest request = {}) {
    const auto sink = open(name, rows, std::move(request));
    sink->write(rows.batch);
    sink->finish();
    return name.starts_with('/') ? "" : contents(name);
  }

  std::string decompressed(const std::string& name) {
    std::string text(size_t{1} << 22, '\0');
    if (name.ends_with(".gz")) {
      gzFile file = gzopen(path(name).c_str(), "rb");
      text.resize(gzread(file, text.data(), text.size()));
      EXPECT_EQ(gzclose(file), Z_OK);
      return text;
    }
    const std::string packed = contents(name);
    return text.substr(0, ZSTD_decompress(text.data(), text.size(), packed.data(), packed.size()));
  }

  Rows one_ = Rows().add("a", TypeId::Integer, {"1"});
};

TEST(Digits, AgreeWithTheGeneralConversion) {
  std::mt19937_64 random(1);
  std::array<char, 128> text{};
  const auto expect_same = [&](double value) {
    ASSERT_EQ(std::string(text.data(), write_double(value, text.data())),
              format_value(TypeId::Double, Datum::of(value)));
  };
  for (const double edge : {0.0, -0.0, 1e-4, 9.9e-5, 1e8, 99999999.999999, 0.1 + 0.2, 1e-6}) {
    expect_same(edge);
  }
  for (int i = 0; i < 100'000; ++i) {
    const int64_t number = static_cast<int64_t>(random()) >> (random() % 64);
    ASSERT_EQ(std::string(text.data(), write_signed(number, text.data())), std::to_string(number));
    expect_same(static_cast<double>(number) / static_cast<double>(kPowersOfTen[random() % 9]));
  }
  EXPECT_EQ(std::string(text.data(), write_signed(INT64_MIN, text.data())), "-9223372036854775808");
}

TEST(ParquetTuning, SpendsTimeOnlyWhereItPays) {
  const auto tuning_of = [](auto text_of) {
    ColumnBuilder builder(Storage::Bytes);
    for (size_t row = 0; row < 4000; ++row) {
      builder.append_bytes(text_of(row));
    }
    const ColumnTuning tuning = tune_column(TypeId::Varchar, builder.finish(), 4000);
    return std::tuple(tuning.dictionary, tuning.compression, tuning.statistics);
  };
  std::mt19937_64 random(1);
  EXPECT_EQ(tuning_of([&](size_t) { return std::to_string(random() % 50); }),
            std::tuple(true, true, false));
  EXPECT_EQ(tuning_of([](size_t row) { return "order-" + std::to_string(1000 + row); }),
            std::tuple(false, true, true));
  EXPECT_EQ(tuning_of([&](size_t) { return fmt::format("{:x}", random()); }),
            std::tuple(false, false, false));
}

TEST_F(Sinks, CsvQuotesOnlyWhatNeedsIt) {
  Rows rows;
  rows.add("a,b", TypeId::Varchar, {"", {}, "x\"y", "l\n", "t\t"});
  rows.add("a,b", TypeId::Varchar, {"p", "", {}, " q", "r"});
  EXPECT_EQ(written("out.csv", rows),
            "\"a,b\",\"a,b\"\n\"\",p\n,\"\"\n\"x\"\"y\",\n\"l\n\", q\nt\t,r\n");
  EXPECT_EQ(written("out.TSV", rows),
            "a,b\ta,b\n\"\"\tp\n\t\"\"\n\"x\"\"y\"\t\n\"l\n\"\t q\n\"t\t\"\tr\n");
}

TEST_F(Sinks, EveryTypeHasTextAndJson) {
  const Rows rows = rows_of_every_type();
  EXPECT_EQ(written("out.csv", rows),
            "a,b,c,d,e,f,g,h,i,j,k,l,m\ntrue,-128,18446744073709551615,nan,1e+20,-.50,1.5,"
            "\"a,\\x00\",00000000-0000-0000-0000-00000000000a,2024-02-29,2024-02-29 01:02:03+00,"
            "1 day,\"[1, NULL]\"\n,,,,,,,,,,,,\n");
  EXPECT_THAT(written("out.json", rows),
              StartsWith(R"({"a":true,"b":-128,"c":18446744073709551615,"d":"NaN","e":1e+20,)"
                         R"("f":-0.50,"g":1.5,"h":"a,\\x00",)"
                         R"("i":"00000000-0000-0000-0000-00000000000a","j":"2024-02-29",)"
                         R"("k":"2024-02-29 01:02:03+00","l":"1 day","m":[1,null]})"
                         "\n{\"a\":null,"));
}

TEST_F(Sinks, SingleJsonRowsAreSpelledAsTheSinks) {
  Rows rows = rows_of_every_type();
  rows.add("A", TypeId::Varchar, {"é\"\\\n\x1b\u009b", "plain"});
  rows.add("a name that is longer than two blocks of sixteen", TypeId::Varchar, {"", {}});
  std::string lines;
  for (size_t row = 0; row < rows.batch.rows; ++row) {
    JsonRows(rows.columns).append(rows.batch, row, lines);
    lines += '\n';
  }
  EXPECT_THAT(lines, HasSubstr(R"("A_1":"é\"\\\n\u001b\u009b")"));
  EXPECT_EQ(written("out.ndjson", rows), lines);
}

TEST_F(Sinks, FormulasAreEscapedOnRequest) {
  const Rows rows =
      Rows().add("=h", TypeId::Varchar, {"=1+1", "@a,b"}).add("n", TypeId::Integer, {"-1", "2"});
  EXPECT_EQ(written("out.csv", rows, {.escape_formulas = true}), "'=h,n\n'=1+1,-1\n\"'@a,b\",2\n");
}

TEST_F(Sinks, ThreadsWriteTheSameBytes) {
  const Rows rows = numbered_rows(40'000);
  for (const char* name : {"out.csv", "out.ndjson.zst", "out.parquet", "out.arrow"}) {
    EXPECT_TRUE(written(name, rows, {.threads = 4}) == written(name, rows)) << name;
  }
}

TEST_F(Sinks, TableIsAlignedAndSafeForATerminal) {
  const Rows rows =
      Rows().add("n", TypeId::Integer, {"7", {}}).add("s", TypeId::Varchar, {"日本", "\x1b[2J"});
  EXPECT_EQ(written("out", rows, {.format = "table"}),
            "┌─────────┬───────────┐\n"
            "│       n │ s         │\n"
            "│ integer │ varchar   │\n"
            "├─────────┼───────────┤\n"
            "│       7 │ 日本      │\n"
            "│    NULL │ \\u001b[2J │\n"
            "└─────────┴───────────┘\n"
            "2 rows\n");
}

TEST_F(Sinks, FlushShowsLiveRows) {
  for (const char* format : {"table", "csv", "ndjson"}) {
    const auto sink = open("out", one_, {.format = format, .atomic = false, .threads = 2});
    sink->write(one_.batch);
    sink->flush();
    EXPECT_THAT(contents("out"), HasSubstr("1")) << format;
  }
}

TEST_F(Sinks, CompressesAndResumes) {
  const Rows rows = numbered_rows(5000);
  const std::string text = written("plain.csv", rows);
  for (const std::string name : {"out.csv", "out.csv.gz", "out.csv.zst"}) {
    auto sink = open(name, rows, {.atomic = false});
    ASSERT_TRUE(sink->can_resume());
    sink->write(rows.batch.slice(0, 3000));
    const uint64_t length = sink->sync();
    sink->write(rows.batch);
    sink->flush();
    sink = open(name, rows, {.atomic = false, .resume_at = length});
    sink->write(rows.batch.slice(3000, 2000));
    sink->finish();
    EXPECT_TRUE((name == "out.csv" ? contents(name) : decompressed(name)) == text) << name;
  }
}

TEST_F(Sinks, ResumingAShorterFileIsAnError) {
  put("out.csv", "a\n");
  EXPECT_THAT(failure_of([&] { open("out.csv", one_, {.atomic = false, .resume_at = 9}); }),
              StartsWith("checkpoint: " + path("out.csv") + " has 2 bytes"));
}

TEST_F(Sinks, AFullDiskLeavesTheOldOutput) {
  const Rows rows = numbered_rows(20'000);
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  for (const char* format : {"csv", "parquet", "arrow"}) {
    for (const size_t threads : {1, 3}) {
      put("out", "old");
      const rlimit small{1024, usual.rlim_max};
      setrlimit(RLIMIT_FSIZE, &small);
      const std::string failure =
          failure_of([&] { written("out", rows, {.format = format, .threads = threads}); });
      setrlimit(RLIMIT_FSIZE, &usual);
      EXPECT_THAT(failure, StartsWith("io: cannot write " + path("out"))) << format;
      EXPECT_EQ(contents("out"), "old");
      EXPECT_THAT(names(), ElementsAre("out"));
    }
  }
}

TEST_F(Sinks, AnUnfinishedOutputLeavesNoTrace) {
  auto sink = open("out.csv", one_);
  sink->write(one_.batch);
  sink->flush();
  EXPECT_FALSE(std::filesystem::exists(path("out.csv")));
  sink.reset();
  EXPECT_THAT(names(), IsEmpty());
}

TEST_F(Sinks, LinksAndPermissionsSurvive) {
  put("real.csv", "old");
  chmod(path("real.csv").c_str(), 0600);
  std::filesystem::create_symlink("real.csv", path("link.csv"));
  written("link.csv", one_);
  EXPECT_TRUE(std::filesystem::is_symlink(path("link.csv")));
  EXPECT_EQ(contents("real.csv"), "a\n1\n");
  EXPECT_EQ(std::filesystem::status(path("real.csv")).permissions(), std::filesystem::perms{0600});
}

TEST_F(Sinks, AFifoIsWrittenInPlaceUntilItsReaderLeaves) {
  ASSERT_EQ(mkfifo(path("fifo").c_str(), 0600), 0);
  const int reader = ::open(path("fifo").c_str(), O_RDONLY | O_NONBLOCK);
  const auto sink = open("fifo", one_, {.threads = 2});
  EXPECT_FALSE(sink->can_resume());
  sink->write(one_.batch);
  sink->flush();
  std::array<char, 16> bytes{};
  EXPECT_EQ(std::string(bytes.data(), read(reader, bytes.data(), bytes.size())), "a\n1\n");
  close(reader);
  sink->write(one_.batch);
  EXPECT_THROW(sink->flush(), OutputClosed);
}

TEST_F(Sinks, BadRequestsAreRefusedBeforeAnythingIsWritten) {
  EXPECT_THAT(failure_of([&] { open("out", one_, {.format = "cvs"}); }), StartsWith("usage: "));
  EXPECT_THAT(failure_of([&] { open("out.parquet.gz", one_); }), StartsWith("usage: "));
  EXPECT_THAT(failure_of([&] { open("no/out.csv", one_); }), StartsWith("io: cannot open"));
  EXPECT_THAT(names(), IsEmpty());
}

TEST_F(Sinks, ParquetRefusesAnIntervalThatItWouldChange) {
  for (const char* text : {"-1 day", "1 microsecond"}) {
    const Rows rows = Rows().add("span", TypeId::Interval, {text});
    EXPECT_THAT(failure_of([&] { written("out.parquet", rows); }),
                HasSubstr("column \"span\": Parquet cannot hold"));
  }
}

}  // namespace
}  // namespace tenon::io
