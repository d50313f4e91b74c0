#pragma once

#include "functions/function.h"

/// The casts of JSON, of nested values, and among the kinds of time. casts.cpp has the others.
namespace tenon::functions {

/// Whether the cast is one of these.
bool is_rich_cast(const Type& from, const Type& to);

/// As `find_cast` and `specialise_cast`.
Native find_rich_cast(const Type& from, const Type& to);
void specialise_rich_cast(CallSite& site);

}  // namespace tenon::functions
