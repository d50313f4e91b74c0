// A checkpoint whose rows go to a store is of one moment, whatever happens while it is written.

#include <future>
#include <mutex>
#include <random>

#include <gtest/gtest.h>

#include "tests/unit/driver/rig.h"

namespace tenon::runtime {
namespace {

class MapStore final : public Store {
 public:
  void get(std::span<const std::string_view> keys,
           const std::function<void(size_t, std::string_view)>& found) override {
    const std::scoped_lock guard(mutex_);
    for (size_t place = 0; place < keys.size(); ++place) {
      if (const auto entry = entries_.find(keys[place]); entry != entries_.end()) {
        found(place, entry->second);
      }
    }
  }

  void scan(std::string_view first, std::string_view end,
            const std::function<bool(std::string_view, std::string_view)>& visit) override {
    std::unique_lock guard(mutex_);
    const Entries copy(entries_.lower_bound(first), entries_.lower_bound(end));
    guard.unlock();
    for (auto entry = copy.begin(); entry != copy.end() && visit(entry->first, entry->second);) {
      ++entry;
    }
  }

  void write(const Changes& changes) override {
    const std::scoped_lock guard(mutex_);
    changes.visit([&](const Changes::Change& change) {
      entries_.erase(std::string(change.key));
      if (change.value) {
        entries_.emplace(change.key, *change.value);
      }
    });
  }

  void erase(std::string_view first, std::string_view end) override {
    const std::scoped_lock guard(mutex_);
    entries_.erase(entries_.lower_bound(first), entries_.lower_bound(end));
  }

  uint32_t new_space() override { return ++spaces_; }
  bool takes_snapshots() const override { return true; }
  void snapshot(uint64_t name) override {
    const std::scoped_lock guard(mutex_);
    snapshots_[name] = entries_;
  }
  void restore(uint64_t name) override { entries_ = snapshots_.at(name); }

 private:
  using Entries = std::map<std::string, std::string, std::less<>>;

  std::mutex mutex_;
  Entries entries_;
  std::map<uint64_t, Entries> snapshots_;
  uint32_t spaces_ = 0;
};

struct Form {
  std::string primary_key;
  std::string join;
  bool retracts = true;
};

constexpr int64_t kKeys = 12;

std::string script_of(const Form& form, std::string_view state) {
  return fmt::format(R"(SET state = '{}'; CREATE STREAM o (k BIGINT, t BIGINT);
      CREATE STREAM r (pk BIGINT, k BIGINT, t BIGINT, v VARCHAR{});
      SELECT o.k, r.pk, r.t, r.v FROM o {})",
                     state, form.primary_key, form.join);
}

/// Of so few values that a retraction often finds its row.
Event random_changes(const Form& form, std::mt19937& random) {
  constexpr int64_t kRows = 25;
  const Numbers ids =
      series(kRows, [&](int64_t /*row*/) { return static_cast<int64_t>(random() % 30); });
  const Numbers shifts =
      series(kRows, [&](int64_t /*row*/) { return static_cast<int64_t>(random() % 2); });
  Event event =
      rows_of(ids, series(kRows, [&](int64_t row) { return (ids[row] + shifts[row]) % kKeys; }),
              series(kRows, [&](int64_t row) { return ids[row] % 5; }),
              series(kRows, [&](int64_t row) { return std::string(ids[row], 'v'); }));
  event.ops = series(kRows, [&](int64_t /*row*/) {
    return form.retracts && random() % 5 < 2 ? Op::Delete : Op::Insert;
  });
  return event;
}

Lines all_matches(Rig& rig) {
  rig.send(0, rows_of(series(kKeys * 5, [](int64_t row) { return row / 5; }),
                      series(kKeys * 5, [](int64_t row) { return row % 5; })));
  return std::exchange(rig.output, {});
}

void restore_from(std::string_view saved, const Rig& rig) {
  rig.engine().restore([&](std::span<char> buffer) {
    const size_t count = saved.copy(buffer.data(), buffer.size());
    saved.remove_prefix(count);
    return count;
  });
}

void check_checkpoints(const Form& form, std::string_view state, const std::string& thresholds) {
  SCOPED_TRACE(script_of(form, state) + " with " + thresholds);
  const Rig::Setup setup{.thresholds = thresholds, .store = std::make_shared<MapStore>()};
  auto rig = std::make_unique<Rig>(script_of(form, state), setup);
  Rig plain(script_of(form, "memory"), {.thresholds = "1024"});
  std::mt19937 random(1);
  for (int round = 0; round < 12; ++round) {
    const Event kept = random_changes(form, random);
    rig->send(1, kept);
    plain.send(1, kept);
    std::string saved;
    rig->engine().begin_save([&](std::string_view bytes) { saved += bytes; }, {});
    const Lines wanted = all_matches(plain);
    ASSERT_FALSE(wanted.empty());
    {
      // The rest is written after the later changes, or beside them.
      std::future<void> rest =
          std::async(round % 2 == 0 ? std::launch::deferred : std::launch::async,
                     [&] { rig->engine().finish_save(); });
      if (round % 3 == 0) {
        EXPECT_EQ(all_matches(*rig), wanted);
      }
      rig->send(1, random_changes(form, random));
      rest.get();
    }
    rig = std::make_unique<Rig>(script_of(form, state), setup);
    restore_from(saved, *rig);
    ASSERT_EQ(all_matches(*rig), wanted) << "round " << round;
  }
}

TEST(Stores, ChangesAfterTheMarkAreNoPartOfACheckpoint) {
  const std::vector<Form> forms = {
      {"", "LATEST JOIN r USING (k)"},
      {"", "JOIN LATERAL SNAPSHOT(input => TABLE r) r USING (k)"},
      {", PRIMARY KEY (pk)", "JOIN r USING (k)"},
      {"", "ASOF JOIN r USING (k, t)", false},
  };
  for (const Form& form : forms) {
    check_checkpoints(form, "memory", "inline_bytes=1,slice_rows=2,store_bytes=100");
    check_checkpoints(form, "disk", "cache_bytes=1500,slice_rows=2");
  }
}

}  // namespace
}  // namespace tenon::runtime
