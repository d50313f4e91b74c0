#pragma once

#include "binder/bound_query.h"
#include "runtime/checkpoint/outline.h"

namespace tenon::driver {

/// Outline::meaning. Two queries that have the same give the same rows: they may differ in aliases,
/// and in the order and the unread columns of their relations.
runtime::Traits meaning_of(const bound::Query& query);

/// `ts TIMESTAMP`
std::string column_text(const Field& column);
/// Which columns take the metadata of messages, or empty.
std::string metadata_text(const bound::Relation& relation);
/// The names, sorted.
std::string primary_key_text(const bound::Relation& relation);

}  // namespace tenon::driver
