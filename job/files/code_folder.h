#pragma once

namespace tenon::job {

/// Keeps machine code between runs: in the folder that TENON_CODE_CACHE names, or else in
/// `tenon/code` of the user's cache. A folder that others can enter is not used, and no failure is
/// an error. For a program's start.
void keep_code_on_disk();

}  // namespace tenon::job
