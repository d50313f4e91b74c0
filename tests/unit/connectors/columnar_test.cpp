#include <numeric>

#include <arrow/array/util.h>
#include <arrow/buffer.h>
#include <arrow/extension/uuid.h>
#include <fcntl.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/arrow/import.h"
#include "common/nested_type.h"
#include "connectors/input.h"
#include "connectors/output.h"
#include "tests/unit/arrow/host_data.h"
#include "tests/unit/connectors/scratch_files.h"

namespace tenon::io {
namespace {

using namespace test;
using runtime::EventKind;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;
using Lines = std::vector<std::string>;

std::pair<Schema, Batch> imported(const HostBatch& host) {
  arrow_c::Owned<ArrowSchema> schema;
  ArrowArray array{};
  EXPECT_TRUE(arrow::ExportRecordBatch(*host, &array, schema.get()).ok());
  const Schema columns = arrow_c::import_schema(*schema);
  return {columns,
          arrow_c::Importer(*schema, columns, "").import(arrow_c::adopt(&array), 0, SIZE_MAX)};
}

runtime::Event next_event(runtime::Source& source) {
  while (true) {
    if (std::optional<runtime::Event> event = source.poll()) {
      return std::move(*event);
    }
    pollfd wait{source.wake_descriptor(), POLLIN};
    if (poll(&wait, 1, 20'000) != 1) {
      throw std::runtime_error("the source never woke");
    }
  }
}

/// Each row as a line, after its op if it has one, and each bad row as its place and its fault.
Lines drain(runtime::Source& source, const Schema& columns) {
  Lines lines;
  for (auto event = next_event(source); event.kind != EventKind::End; event = next_event(source)) {
    if (event.kind == EventKind::Malformed) {
      lines.push_back(event.origin->place_of(0).position + ": " + event.fault);
    }
    const Lines rows = lines_of(columns, event.batch);
    for (size_t row = 0; row < rows.size(); ++row) {
      lines.push_back((event.ops.empty() ? "" : std::string(name_of(event.ops[row]))) + rows[row]);
    }
  }
  return lines;
}

HostBatch counting(int64_t first, size_t count) {
  std::vector<int64_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  const auto data =
      arrow::ArrayData::Make(arrow::int64(), count, {nullptr, arrow::Buffer::FromVector(numbers)});
  return batch_of({{"n", arrow::MakeArray(data)}});
}

/// The parameter is the extension: `arrows` is Arrow's stream format.
class Columnar : public ScratchFiles, public testing::WithParamInterface<std::string> {
 protected:
  static std::string named(const std::string& stem) { return stem + "." + GetParam(); }

  void write(const std::string& stem, const HostBatch& host) {
    const auto [columns, batch] = imported(host);
    const auto sink = open_output({.path = path(named(stem)), .columns = columns});
    sink->write(batch);
    sink->finish();
  }

  std::unique_ptr<Input> open(const Lines& stems = {"a"}, const std::string& op_column = "") {
    const std::string stem =
        stems.size() == 1 ? stems[0] : fmt::format("{{{}}}", fmt::join(stems, ","));
    return open_input("t", {{"path", path(named(stem))}, {"op_column", op_column}});
  }

  Lines read(const ReadRequest& request, const Lines& stems = {"a"}) {
    return drain(*open(stems)->read(request), request.columns);
  }

  Lines read_as(const Type& type, const HostArray& column) {
    write("a", batch_of({{"c", column}}));
    return read({.columns = {{"c", type}}});
  }

  Schema numbers_ = {{"n", TypeId::BigInt}};
};

INSTANTIATE_TEST_SUITE_P(, Columnar, testing::Values("parquet", "arrow", "arrows"),
                         [](const auto& info) { return info.param; });

TEST_P(Columnar, EveryTypeComesBack) {
  const auto uuids = array_of(arrow::fixed_size_binary(16), R"(["0123456789abcdef", null])");
  const HostBatch host = batch_of({
      {"b", array_of(arrow::boolean(), "[true, null]")},
      {"u", array_of(arrow::uint8(), "[255, null]")},
      {"s", array_of(arrow::utf8(), R"(["é", null])")},
      {"d", array_of(arrow::decimal128(9, 2), R"(["-1.25", null])")},
      {"wide", array_of(arrow::decimal128(38, 2), R"(["-1.25", null])")},
      {"id", arrow::ExtensionType::WrapArray(arrow::extension::uuid(), uuids)},
      {"at", array_of(arrow::timestamp(arrow::TimeUnit::MICRO, "UTC"), "[1, null]")},
      {"span", array_of(arrow::month_day_nano_interval(), "[[1, 2, 3000000], null]")},
      {"wait", array_of(arrow::duration(arrow::TimeUnit::SECOND), "[61, null]")},
      {"m",
       array_of(arrow::map(arrow::utf8(), arrow::list(arrow::int8())), R"([[["k", [1]]], null])")},
      {"st", array_of(arrow::struct_({arrow::field("x", arrow::date32())}), "[[1], null]")},
  });
  write("a", host);
  const auto [columns, batch] = imported(host);
  const Schema inferred = open()->infer_columns(false);
  ASSERT_EQ(inferred.size(), columns.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    EXPECT_EQ(inferred[i].type.name(), columns[i].type.name());
  }
  EXPECT_EQ(read({.columns = inferred, .inferred = true}), lines_of(columns, batch));
}

TEST_P(Columnar, AFileWithoutRowsHasItsColumnsAndItsSignals) {
  write("a", counting(0, 0));
  EXPECT_EQ(open()->infer_columns(true), numbers_);
  const auto source = open()->read({.columns = numbers_});
  for (const EventKind kind : {EventKind::HistoryStart, EventKind::HistoryEnd, EventKind::End}) {
    EXPECT_EQ(source->poll().value().kind, kind);
  }
}

TEST_P(Columnar, ReadsOnlyWantedColumnsByName) {
  const HostArray numbers = array_of(arrow::int64(), "[1, 2]");
  write(
      "a",
      batch_of({{"x", numbers}, {"Y", array_of(arrow::utf8(), R"(["p", "q"])")}, {"z", numbers}}));
  const Schema declared = {{"z", TypeId::BigInt}, {"x", TypeId::BigInt}, {"y", TypeId::Varchar}};
  EXPECT_THAT(read({.columns = declared, .wanted = {true, false, true}}),
              ElementsAre("1|p", "2|q"));
  EXPECT_THAT(read({.columns = declared, .wanted = {false, false, false}}), ElementsAre("", ""));
  EXPECT_THAT(failure_of([&] { read({.columns = numbers_}); }),
              AllOf(HasSubstr(named("a")), HasSubstr("there is no column \"n\"")));
}

TEST_P(Columnar, ConvertsWhatFitsAndNamesWhatDoesNot) {
  const auto bad = [](int row) {
    return StartsWith("row " + std::to_string(row) + ": column \"c\"");
  };
  EXPECT_THAT(read_as(TypeId::TinyInt, array_of(arrow::int64(), "[1, 128, null, -128]")),
              ElementsAre("1", "row 2: column \"c\": '128' does not fit the declared TINYINT",
                          "NULL", "-128"));
  EXPECT_THAT(read_as(TypeId::BigInt, array_of(arrow::float64(), "[3, 2.5, 1e30]")),
              ElementsAre("3", bad(2), bad(3)));
  EXPECT_THAT(
      read_as(Type::decimal(3, 1), array_of(arrow::decimal128(9, 2), R"(["1.50", "1.55"])")),
      ElementsAre("1.5", bad(2)));
  EXPECT_THAT(read_as(TypeId::Date, array_of(arrow::timestamp(arrow::TimeUnit::MILLI), "[0, 1]")),
              ElementsAre("1970-01-01", bad(2)));
  EXPECT_THAT(read_as(TypeId::Date, array_of(arrow::utf8(), R"(["x", "2024-01-02"])")),
              ElementsAre(bad(1), "2024-01-02"));
  EXPECT_THAT(read_as(TypeId::Double, array_of(arrow::int32(), "[7]")), ElementsAre("7.0"));
  EXPECT_THAT(read_as(TypeId::Varchar, array_of(arrow::binary(), "[\"a\", \"\xff\"]")),
              ElementsAre("a", HasSubstr("not valid UTF-8")));
  const auto pairs =
      arrow::struct_({arrow::field("a", arrow::int8()), arrow::field("b", arrow::int64())});
  EXPECT_THAT(read_as(list_type(struct_type({{"B", TypeId::TinyInt}})),
                      array_of(arrow::list(pairs), "[[[1, 2]], [[1, 999]]]")),
              ElementsAre("[{'B': 2}]", bad(2)));
  EXPECT_THAT(failure_of([&] { read_as(TypeId::Date, array_of(arrow::boolean(), "[true]")); }),
              HasSubstr("column \"c\" is BOOLEAN, which cannot be read as the DATE of \"t\""));
}

TEST_P(Columnar, TakesOpsFromAColumn) {
  write("a", batch_of({{"op", array_of(arrow::utf8(), R"(["-D", null, "?"])")},
                       {"n", array_of(arrow::int64(), "[1, 2, 3]")}}));
  const auto input = open({"a"}, "OP");
  EXPECT_EQ(input->infer_columns(false), numbers_);
  EXPECT_THAT(drain(*input->read({.columns = numbers_}), numbers_),
              ElementsAre("-D1", "+I2", HasSubstr("'?' is none of")));
}

TEST_P(Columnar, ResumesAtAnyRowUnlessAFileChanged) {
  write("a", counting(0, 3));
  write("b", counting(3, 600'000));
  const auto source = open({"a", "b"})->read({.columns = numbers_, .threads = 2});
  std::string before_last_two;
  for (auto event = next_event(*source); event.kind != EventKind::End;
       event = next_event(*source)) {
    if (event.kind == EventKind::Rows) {
      before_last_two = event.origin->position_before(event.batch.rows - 2);
    }
  }
  const auto resume = [&](std::optional<std::string> position) {
    return read({.columns = numbers_, .position = std::move(position)}, {"a", "b"});
  };
  EXPECT_THAT(resume(before_last_two), ElementsAre("600001", "600002"));
  EXPECT_THAT(resume(source->position()), ElementsAre());
  write("a", counting(1, 3));
  EXPECT_THAT(failure_of([&] { resume(before_last_two); }), StartsWith("checkpoint: "));
}

TEST_P(Columnar, ReadsAFifoWhoseWriterHasAlreadyLeft) {
  write("a", counting(5, 2));
  const std::string fifo = path(named("fifo"));
  ASSERT_EQ(mkfifo(fifo.c_str(), 0600), 0);
  const int keeps_the_bytes = ::open(fifo.c_str(), O_RDONLY | O_NONBLOCK);
  put(named("fifo"), contents(named("a")));
  const auto input = open({"fifo"});
  EXPECT_TRUE(input->is_live());
  EXPECT_EQ(input->infer_columns(false), numbers_);
  EXPECT_THAT(drain(*input->read({.columns = numbers_}), numbers_), ElementsAre("5", "6"));
  close(keeps_the_bytes);
}

TEST_P(Columnar, AFifoWithoutAnExtensionIsKnownByItsFirstBytes) {
  write("a", counting(5, 2));
  ASSERT_EQ(mkfifo(path("fifo").c_str(), 0600), 0);
  const auto source = open_input("t", {{"path", path("fifo")}})->read({.columns = numbers_});
  EXPECT_EQ(source->poll().value().kind, EventKind::Heartbeat);
  const std::string bytes = contents(named("a"));
  std::ofstream writer(path("fifo"), std::ios::binary);
  writer << bytes.substr(0, 4) << std::flush;
  EXPECT_FALSE(source->poll());
  writer << bytes.substr(4);
  writer.close();
  EXPECT_THAT(drain(*source, numbers_), ElementsAre("5", "6"));
}

TEST_P(Columnar, ASilentFifoBlocksNothing) {
  ASSERT_EQ(mkfifo(path(named("fifo")).c_str(), 0600), 0);
  const auto source = open({"fifo"})->read({.columns = numbers_});
  EXPECT_EQ(source->poll().value().kind, EventKind::Heartbeat);
  EXPECT_FALSE(source->poll());
  EXPECT_FALSE(source->position());
}

TEST_P(Columnar, DamageIsAnErrorThatNamesTheFile) {
  write("a", counting(0, 100));
  const std::string whole = contents(named("a"));
  for (const std::string& bytes : {std::string(), std::string("n\n1\n"), whole.substr(0, 400)}) {
    put(named("a"), bytes);
    EXPECT_THAT(failure_of([&] { read({.columns = numbers_}); }),
                StartsWith("input: " + path(named("a")) + " cannot be read as"));
  }
}

}  // namespace
}  // namespace tenon::io
