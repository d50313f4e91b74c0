#pragma once

#include "job/spec/script.h"
#include "tools/cli/arguments.h"

/// Each returns the exit code, or throws an Error.
namespace tenon::cli {

int run(const Arguments& arguments, const Script& script);
int explain(const Arguments& arguments, const Script& script);
int replay(const Arguments& arguments, const Script& script);

}  // namespace tenon::cli
