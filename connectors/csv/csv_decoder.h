#pragma once

#include <memory>

#include "connectors/csv/dialect.h"
#include "connectors/input/chunk.h"

namespace tenon::io {

/// `dialect` names every column of `target`, and its `op_column`.
std::unique_ptr<Decoder> make_csv_decoder(Dialect dialect, Target target);

}  // namespace tenon::io
