#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/input.h"
#include "driver/cache/cacheable_rows.h"

namespace tenon::job {

/// The input of a table under `--cache`. The cache keeps what inference has found too, since that
/// reads the whole source.
class CachedInput final : public io::Input {
 public:
  /// Opens it, as io::open_input does.
  CachedInput(std::string relation, const Options& options, io::Opening opening,
              std::shared_ptr<TableStore> store);

  /// The rows of `request`, for a TableOpener. `open` reads them, with the request that it is
  /// given.
  std::unique_ptr<runtime::Source> rows(
      io::ReadRequest request,
      std::function<std::unique_ptr<runtime::Source>(const io::ReadRequest&)> open);

  Schema infer_columns(bool whole) override;
  bool is_guessed(std::string_view column) const override;
  std::unique_ptr<runtime::Source> read(const io::ReadRequest& request) override;
  std::string describe() override;

  std::vector<std::string> infer_primary_key() override { return input_->infer_primary_key(); }
  std::optional<uint64_t> guess_rows(size_t columns) override {
    return input_->guess_rows(columns);
  }
  bool uses_bounds() const override { return input_->uses_bounds(); }
  io::PathValues path_values(const Schema& columns) const override {
    return input_->path_values(columns);
  }
  bool is_live() const override { return input_->is_live(); }
  bool is_shared() const override { return input_->is_shared(); }
  std::vector<std::string> files() const override { return input_->files(); }
  std::optional<std::string> look_for_version() override { return input_->look_for_version(); }
  std::expected<std::string, std::string> identify() override { return input_->identify(); }

 private:
  struct Findings {
    std::vector<std::string> guessed;
    std::string description;
  };
  class Warnings;

  driver::Provenance provenance(std::string_view details);
  std::string infer_whole();

  std::string relation_;
  std::shared_ptr<TableStore> store_;
  std::shared_ptr<Warnings> warnings_;
  std::function<bool()> wants_stop_;
  std::string place_;
  std::unique_ptr<io::Input> input_;
  /// Set once the whole source has been inferred from, by this process or by another.
  std::optional<Findings> findings_;
  bool has_inferred_whole_ = false;
};

}  // namespace tenon::job
