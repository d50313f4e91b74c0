#pragma once

#include <cstddef>

namespace tenon::limits {

inline constexpr size_t kSqlBytes = size_t{16} << 20;
inline constexpr size_t kNesting = 200;
inline constexpr size_t kRelations = 64;
inline constexpr size_t kStages = 512;
inline constexpr size_t kColumns = 4096;
inline constexpr size_t kRecordBytes = size_t{64} << 20;

}  // namespace tenon::limits
