#include "job/guards/url_guard.h"

#include <utility>

#include <fmt/format.h>

#include "common/error.h"
#include "common/url.h"
#include "connectors/filesystems/local/glob.h"
#include "connectors/filesystems/registry/filesystems.h"

namespace tenon::job {
namespace {

/// As a file, a glob or a folder. It asks no server.
bool may_name(const std::string& input, const std::string& object) {
  const std::string within = io::literal_pattern(input) + (input.ends_with('/') ? "**" : "/**");
  return input == object || io::would_be_listed(input, object) ||
         io::would_be_listed(within, object);
}

bool is_object(const std::string& url) {
  return io::filesystem_of(url).status(url).value_or(io::FileStatus{}).regular;
}

}  // namespace

void guard_urls(const JobSpec& spec, const std::vector<std::string>& inputs) {
  for (const auto& [option, path] : {std::pair{"--metrics", spec.metrics},
                                     {"--record", spec.record},
                                     {"--checkpoint", spec.checkpoint}}) {
    if (is_url(path) || io::looks_like_url(path)) {
      throw Error(ErrorKind::Usage, fmt::format("{} takes a local path, not a URL", option));
    }
  }
  for (const auto& [option, path] :
       {std::pair{"--rejects", spec.rejects}, {"--misses", spec.misses}}) {
    if ((is_url(path) || io::looks_like_url(path)) && io::scheme_of(path) != "kafka") {
      throw Error(
          ErrorKind::Usage,
          fmt::format("{} takes a local path, not a URL, unless it is kafka://BROKERS/TOPIC",
                      option));
    }
  }
  if (is_url(spec.output) && spec.output_is_url() && io::scheme_of(spec.output) != "kafka") {
    throw Error(ErrorKind::Usage,
                "--output is a URL, but not of the form kafka://BROKERS/TOPIC or s3://BUCKET/KEY");
  }
  if (!io::is_remote_output(spec.output)) {
    return;
  }
  if (!spec.checkpoint.empty()) {
    throw Error(ErrorKind::Unsupported,
                fmt::format("--checkpoint cannot be used with the output {}", spec.output), {},
                "a restart cuts the output back, which needs local files");
  }
  for (const std::string& input : inputs) {
    if (is_url(input) && may_name(input, spec.output) && is_object(spec.output)) {
      throw Error(ErrorKind::Usage, fmt::format("--output '{}' would overwrite the input '{}'",
                                                spec.output, shown_path(input)));
    }
  }
}

}  // namespace tenon::job
