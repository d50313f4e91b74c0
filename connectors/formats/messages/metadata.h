#pragma once

#include <array>
#include <functional>
#include <memory>
#include <string>

#include "common/metadata_options.h"
#include "connectors/formats/messages/messages.h"
#include "connectors/input.h"

/// Columns that hold what a message has beside its value, in any format.
namespace tenon::io {

/// For each of kMetadataOptions, the name of its column, or empty.
using MetadataNames = std::array<std::string, kMetadataOptions.size()>;

/// A decoder of all the request's columns. The one from `make` gives those of the values.
std::unique_ptr<MessageDecoder> with_metadata(
    const std::string& relation, const MetadataNames& names, const ReadRequest& request,
    const std::function<std::unique_ptr<MessageDecoder>(const ReadRequest&)>& make);

/// The inferred columns of the values, and then those of the metadata in their usual types.
Schema with_metadata_columns(const std::string& relation, const MetadataNames& names,
                             Schema columns);

/// Whether it is a MAP from VARCHAR to VARCHAR or BLOB.
bool holds_headers(const Type& type);

}  // namespace tenon::io
