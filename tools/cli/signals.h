#pragma once

namespace tenon::cli {

/// Makes a closed pipe and a file size limit fail the write instead of killing the process.
void ignore_write_signals();

/// From now on the first SIGINT or SIGTERM only asks for a stop; a second of either kind kills.
/// Returns a descriptor that is readable once a stop has been asked for.
int catch_stop_signals();

/// Keeps SIGHUP waiting, or lets it come, until it is known whether it is to end the process.
void hold_reload_signal(bool is_held);

/// From now on SIGHUP adds to the eventfd that this returns.
int catch_reload_signal();

/// The signal that asked for a stop, or 0. Any thread may ask.
int stop_signal();

/// The exit code by which a shell would report `stop_signal`.
int stopped_exit_code();

}  // namespace tenon::cli
