#include "tests/unit/connectors/every_format.h"

namespace tenon::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;
using Use = Budget::Use;

std::string wide_text(size_t row) {
  return std::string(size_t{1} << 20, 'a') + std::to_string(row);
}

class SmallBudget : public EveryFormat {
 protected:
  void TearDown() override { EXPECT_EQ(host_.budget->used(Use::Work), 0); }

  void expect_round_trip(size_t count, const TextOfRow& text_of_row) {
    for (const size_t threads : {1, 16}) {
      write_rows(count, text_of_row, {.threads = threads, .host = host_});
      EXPECT_EQ(count_rows(*source({.threads = threads, .host = host_}), text_of_row), count);
    }
  }

  /// Leaves half a MiB.
  Reservation take_the_room() const {
    const Account other(host_.budget, Use::Work, "joining");
    return Reservation(other, other.room() - (size_t{1} << 19));
  }

  io::Host host_{.thresholds = {}, .budget = std::make_shared<Budget>(1'000'000)};
};

INSTANTIATE_TEST_SUITE_P(, SmallBudget, every_format());

TEST_P(SmallBudget, OrdinaryRowsPass) {
  expect_round_trip(200'000, awkward_text);
}

TEST_P(SmallBudget, WideValuesPass) {
  expect_round_trip(50, wide_text);
}

TEST_P(SmallBudget, AReaderReservesWhatItHolds) {
  write_rows(3, wide_text);
  const Reservation taken = take_the_room();
  EXPECT_THAT(error_of([&] { count_rows(*source({.host = host_}), wide_text); }),
              AllOf(StartsWith("error[limit]"), HasSubstr("reading t takes the query to")));
}

TEST_P(SmallBudget, AWriterReservesWhatItHolds) {
  const Reservation taken = take_the_room();
  // Small batches are gathered, and no encoder can do without a copy of the wide value in them.
  const auto text_of_row = [](size_t row) { return row < 1000 ? "a" : wide_text(row); };
  EXPECT_THAT(
      error_of([&] { write_rows(1003, text_of_row, {.host = host_}); }),
      AllOf(StartsWith("error[limit]"), HasSubstr("writing the output takes the query to")));
  EXPECT_THAT(names(), testing::IsEmpty());
}

using Expanding = SmallBudget;
INSTANTIATE_TEST_SUITE_P(, Expanding, testing::Values("t.parquet"));

TEST_P(Expanding, ADictionaryOfWideValuesIsReadInSmallBatches) {
  const auto text_of_row = [](size_t row) { return std::string(row < 3000 ? 1 : 100'000, 'a'); };
  // Text stays a dictionary until it is imported; libparquet itself expands a BLOB.
  for (const TypeId type : {TypeId::Varchar, TypeId::Blob}) {
    columns_[1].type = type;
    write_rows(4000, text_of_row, {.host = {.thresholds = {.row_group_bytes = SIZE_MAX}}});
    ASSERT_LT(contents(GetParam()).size(), 1'000'000);
    EXPECT_EQ(count_rows(*source({.threads = 4, .host = host_}), text_of_row), 4000);

    const io::Host roomy{.budget = std::make_shared<Budget>(uint64_t{1} << 40)};
    const auto rows = source({.host = roomy});
    while (rows->poll()) {
      EXPECT_LT(roomy.budget->used(Use::Work), 90'000'000);
    }
  }
}

using OneLargeBatch = SmallBudget;
INSTANTIATE_TEST_SUITE_P(, OneLargeBatch, testing::Values("t.arrow", "t.arrows"));

TEST_P(OneLargeBatch, GoesThroughTheDisk) {
  write_rows(50, wide_text, {.host = {.thresholds = {.batch_bytes = size_t{1} << 30}}});
  EXPECT_EQ(count_rows(*source({.threads = 2, .host = host_}), wide_text), 50);
  const Schema numbers = {columns_[0]};
  EXPECT_EQ(
      drain_rows(*open(GetParam())->read({.columns = numbers, .host = host_}), numbers).size(), 50);
}

TEST_F(TextInputs, IdleFollowedFilesHoldNoBuffers) {
  const io::Host host{.budget = std::make_shared<Budget>(1'000'000)};
  const Schema columns = {{"k", TypeId::BigInt}};
  for (int i = 0; i < 300; ++i) {
    put(std::to_string(i) + ".csv", "k\n1\n2");
  }
  const auto rows = open("*.csv")->read({.columns = columns, .follow = true, .host = host});
  EXPECT_EQ(drain_rows(*rows, columns).size(), 300);
  EXPECT_EQ(host.budget->used(Use::Work), 0);
}

}  // namespace
}  // namespace tenon::test
