#pragma once

#include <string>
#include <string_view>

#include "connectors/postgres/subscription.h"

/// The replication says nothing when a table leaves it, or when one column takes the name of
/// another. A stamp shows both. It is the marks of the catalogue's entries on which a stream
/// depends, with commas between them.
namespace tenon::io::postgres {

std::string stamp_of(Connection& connection, const Subscription& subscription);

/// Whether the stream depends on nothing that `other` lacks.
bool is_covered(std::string_view stamp, std::string_view other);

}  // namespace tenon::io::postgres
