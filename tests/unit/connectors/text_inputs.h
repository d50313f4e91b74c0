#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "common/error.h"
#include "connectors/input.h"
#include "tests/unit/connectors/scratch_files.h"

namespace tenon::test {

using Lines = std::vector<std::string>;

/// Each row as `1|a|NULL`. Columns that were left empty are left out.
Lines text_of(const Batch& batch, const Schema& columns);

/// `id BIGINT, name VARCHAR`.
std::string text_of(const Schema& columns);

/// A row as above, after its op if it has one; `line 3: fault`; `<history_end>`.
Lines text_of(const runtime::Event& event, const Schema& columns);

/// The events that are ready now.
Lines drain(runtime::Source& source, const Schema& columns);

/// The same without the signals.
Lines drain_rows(runtime::Source& source, const Schema& columns);

/// `error[CLASS]: message` and the hint, or `no error`.
std::string error_of(const std::function<void()>& action);

std::string gzip(const std::string& bytes);
std::string zstd(const std::string& bytes);

class TextInputs : public ScratchFiles {
 protected:
  std::unique_ptr<io::Input> open(const std::string& name, Options options = {}) const;
  void append(const std::string& name, const std::string& bytes) const;

  /// Writes a file and reads it: first the columns inferred from all of it, then the rows.
  Lines infer(const std::string& bytes, const Options& options = {}) const;
  /// Writes a file and reads its rows.
  Lines read(const std::string& bytes, const Schema& columns, const Options& options = {}) const;

  /// Of the file that `infer` and `read` write.
  std::string file_name_ = "t.csv";
};

}  // namespace tenon::test
