#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include <fmt/format.h>

#include "common/names.h"
#include "connectors/postgres/catalog.h"
#include "connectors/postgres/postgres.h"
#include "connectors/postgres/stream_source.h"
#include "connectors/postgres/table_source.h"
#include "connectors/postgres/version.h"

namespace tenon::io::postgres {
namespace {

class TableInput final : public Input {
 public:
  TableInput(Settings settings, Opening opening)
      : settings_(std::move(settings)),
        opening_(std::move(opening)),
        tend_(stop_on(opening_.wants_stop)),
        versions_(settings_, tend_) {}

  Schema infer_columns(bool /*whole*/) override {
    Schema columns;
    columns.reserve(shape().columns.size());
    for (const SourceColumn& column : shape().columns) {
      columns.push_back({column.name, column.type.natural});
    }
    for (const Field& typed : settings_.types) {
      columns[&shape().column(typed.name) - shape().columns.data()].type = typed.type;
    }
    return columns;
  }

  std::vector<std::string> infer_primary_key() override { return shape().primary_key; }

  std::unique_ptr<runtime::Source> read(const ReadRequest& request) override {
    std::unique_ptr<runtime::Source> source;
    insist([&] {
      source = (request.role == Role::History ? read_table : follow_table)(settings_, request);
    });
    return source;
  }

  bool is_live() const override { return opening_.is_stream; }
  std::vector<std::string> files() const override { return {}; }

  std::optional<std::string> look_for_version() override {
    return is_live() ? std::nullopt : std::optional(versions_.look());
  }

  std::string describe() override {
    return fmt::format("{} of PostgreSQL", settings_.table.empty() ? "a query" : "a table");
  }

 private:
  const Shape& shape() {
    if (!shape_) {
      insist([&] {
        Connection connection(settings_, tend_);
        shape_ = postgres::describe(connection, settings_);
      });
    }
    return *shape_;
  }

  /// A stream that is resumed waits for its server, as it would have done had it run on.
  void insist(const std::function<void()>& attempt) const {
    constexpr std::chrono::milliseconds kPause{250};
    constexpr int kAttemptsToAWord = 40;
    for (int failures = 0;; ++failures) {
      try {
        attempt();
        return;
      } catch (const ServerError& error) {
        if (!opening_.is_resumed || !error.is_passing()) {
          throw;
        }
        if (failures % kAttemptsToAWord == 0) {
          opening_.warn(fmt::format("{} is waiting: {}", settings_.relation, error.message()));
        }
      }
      tend_();
      std::this_thread::sleep_for(kPause);
    }
  }

  Settings settings_;
  Opening opening_;
  Tend tend_;
  VersionFinder versions_;
  std::optional<Shape> shape_;
};

}  // namespace

std::unique_ptr<Input> open_table(const std::string& relation, const Options& options,
                                  const Opening& opening) {
  return std::make_unique<TableInput>(parse_settings(relation, options, opening), opening);
}

}  // namespace tenon::io::postgres
