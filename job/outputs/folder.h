#pragma once

#include <memory>
#include <optional>

#include "connectors/files/folder/folder_output.h"
#include "job/checkpoint/checkpointer.h"
#include "job/inputs/bound_job.h"

/// The output of a job whose spec asks for a folder.
namespace tenon::job {

/// Refuses now what `open_folder` would refuse only after the tables have loaded.
void check_folder(BoundJob& job, const std::optional<Checkpointer>& checkpointer);

/// A checkpoint must have been restored, if there is one.
std::unique_ptr<io::FolderSink> open_folder(BoundJob& job,
                                            const std::optional<Checkpointer>& checkpointer);

}  // namespace tenon::job
