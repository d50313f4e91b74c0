#pragma once

#include <memory>

#include "connectors/formats/csv/dialect.h"
#include "connectors/formats/text/chunk.h"

namespace tenon::io {

/// `dialect` names every column of `target`, and its `op_column`.
std::unique_ptr<Decoder> make_csv_decoder(Dialect dialect, Target target);

}  // namespace tenon::io
