// Times one-row calls through the C interface, against a table of a million random keys: a prepared
// call, and Arrow from tenon_probe until the output and the result are freed.

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <random>
#include <span>
#include <stdexcept>
#include <vector>

#include "tenon/tenon.hpp"

namespace {

constexpr size_t kKeys = 1'000'000;
constexpr size_t kCalls = 300'000;
constexpr size_t kRounds = 21;

/// A record batch of BIGINT columns that all hold the same values, which it only borrows.
template <size_t Columns>
class BorrowedBatch {
 public:
  ArrowArray* of(const int64_t* values, size_t count) {
    const auto rows = static_cast<int64_t>(count);
    const auto release = [](ArrowArray* array) { array->release = nullptr; };
    buffers_[1] = values;
    for (size_t i = 0; i < Columns; ++i) {
      columns_[i] = {
          .length = rows, .n_buffers = 2, .buffers = buffers_.data(), .release = release};
      children_[i] = &columns_[i];
    }
    batch_ = {.length = rows,
              .n_buffers = 1,
              .n_children = Columns,
              .buffers = buffers_.data(),
              .children = children_.data(),
              .release = release};
    return &batch_;
  }

 private:
  std::array<const void*, 2> buffers_{};
  std::array<ArrowArray, Columns> columns_{};
  std::array<ArrowArray*, Columns> children_{};
  ArrowArray batch_{};
};

tenon::Query compile(const std::vector<int64_t>& keys) {
  const tenon::Query rows = tenon::Script(
                                "CREATE STREAM s (k BIGINT); SELECT k, k AS account, "
                                "k / 7 AS rate FROM s")
                                .compile();
  BorrowedBatch<1> batch;
  auto table = rows.probe(*rows.input_schema(), batch.of(keys.data(), keys.size())).to_stream();
  return tenon::Script(
             "CREATE STREAM f (id BIGINT, k BIGINT); "
             "SELECT id, account, rate FROM f JOIN d USING (k)")
      .add_table("d", table.get())
      .compile();
}

/// Whether the call gave the row of `key`, and no other.
bool look_up(const tenon::Query& query, const ArrowSchema& schema, const int64_t& key) {
  BorrowedBatch<2> input;
  tenon::Result result = query.probe(schema, input.of(&key, 1));
  const auto output = result.next();
  return output && output->length == 1 &&
         *static_cast<const int64_t*>(output->children[1]->buffers[1]) == key && !result.next();
}

bool look_up(tenon::RowCall& call, int64_t key) {
  const std::array<tenon_value, 2> row{{{.as = {key}}, {.as = {key}}}};
  const tenon::RowCall::Output output = call.join(row.data());
  return output.rows == 1 && output.values[1].as.integer == key;
}

/// The median microseconds of a call for each of `keys`.
template <typename LookUp>
double median_of_round(std::span<const int64_t> keys, const LookUp& look_up_key) {
  std::vector<double> micros;
  for (const int64_t& key : keys) {
    const auto start = std::chrono::steady_clock::now();
    const bool right = look_up_key(key);
    const auto elapsed = std::chrono::steady_clock::now() - start;
    micros.push_back(std::chrono::duration<double, std::micro>(elapsed).count());
    if (!right) {
      throw std::runtime_error("a call gave the wrong rows");
    }
  }
  std::ranges::sort(micros);
  return micros[micros.size() / 2];
}

/// A shared machine changes its speed within seconds, so the spread of the rounds is shown.
template <typename LookUp>
void report(const char* name, std::vector<int64_t> keys, const LookUp& look_up_key) {
  std::mt19937_64 random(2);
  std::vector<double> medians(kRounds);
  for (double& median : medians) {
    std::ranges::shuffle(keys, random);
    median = median_of_round(std::span(keys).first(kCalls), look_up_key);
  }
  std::ranges::sort(medians);
  std::printf("one row, %s, median of a round: best %.2f us, middle %.2f, worst %.2f\n", name,
              medians.front(), medians[kRounds / 2], medians.back());
}

}  // namespace

int main() try {
  std::mt19937_64 random(1);
  std::vector<int64_t> keys(kKeys);
  std::ranges::generate(keys, [&] { return static_cast<int64_t>(random() >> 1); });
  const tenon::Query query = compile(keys);

  tenon::RowCall call = query.row_call();
  report("prepared", keys, [&](const int64_t& key) { return look_up(call, key); });
  const auto schema = query.input_schema();
  report("as Arrow", keys, [&](const int64_t& key) { return look_up(query, *schema, key); });
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
