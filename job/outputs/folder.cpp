#include "job/outputs/folder.h"

#include "connectors/filesystems/registry/filesystems.h"

namespace tenon::job {
namespace {

io::Visibility visibility_of(BoundJob& job) {
  if (job.spec.checkpoint.empty()) {
    return job.inputs.are_bounded(job.query) ? io::Visibility::AtEnd : io::Visibility::AtOnce;
  }
  // A restart discards what waits for a checkpoint, so only rows that come again may wait.
  return output_cannot_come_again(job) ? io::Visibility::AtOnce : io::Visibility::AtCheckpoint;
}

io::FolderRequest folder_request(BoundJob& job, const std::optional<Checkpointer>& checkpointer) {
  const JobSpec& spec = job.spec;
  io::FolderRequest request{.output = {.path = spec.output,
                                       .format = spec.format,
                                       .columns = job.query.output(),
                                       .escape_formulas = spec.escape_formulas,
                                       .host = job.inputs.host()},
                            .options = spec.folder,
                            .visibility = visibility_of(job)};
  if (checkpointer) {
    request.owner = checkpointer->folder_owner();
    request.options.append |= checkpointer->has_marked_start();
  }
  return request;
}

}  // namespace

void check_folder(BoundJob& job, const std::optional<Checkpointer>& checkpointer) {
  const JobSpec& spec = job.spec;
  io::check_folder_output(folder_request(job, checkpointer), io::filesystem_of(spec.output));
  if (checkpointer && spec.folder.roll_age > spec.checkpoint_interval) {
    job.supervisor.warn("every checkpoint ends all files, so none reaches --roll-age",
                        "without --checkpoint-interval, checkpoints follow --roll-age");
  }
}

std::unique_ptr<io::FolderSink> open_folder(BoundJob& job,
                                            const std::optional<Checkpointer>& checkpointer) {
  return io::open_folder_output(folder_request(job, checkpointer),
                                io::filesystem_of(job.spec.output));
}

}  // namespace tenon::job
