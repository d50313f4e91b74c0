#include "connectors/filesystems/s3/s3_output.h"

#include <algorithm>
#include <fstream>
#include <optional>
#include <utility>

#include <aws/s3/model/AbortMultipartUploadRequest.h>
#include <aws/s3/model/CompleteMultipartUploadRequest.h>
#include <aws/s3/model/CreateMultipartUploadRequest.h>
#include <aws/s3/model/HeadBucketRequest.h>
#include <aws/s3/model/PutObjectRequest.h>
#include <aws/s3/model/UploadPartRequest.h>
#include <fmt/format.h>

#include "common/error.h"
#include "common/names.h"
#include "connectors/filesystems/local/temporary_copy.h"
#include "connectors/filesystems/s3/s3_place.h"

namespace tenon::io {
namespace {

namespace model = Aws::S3::Model;

/// An upload has at most 10,000 parts of at most 5 GiB, so the parts of a long one grow.
constexpr uint64_t kFirstPartBytes = uint64_t{16} << 20;
constexpr size_t kPartsOfOneSize = 1000;
constexpr size_t kMostPartDoublings = 8;
/// The SDK would call it XML.
constexpr const char* kContentType = "application/octet-stream";

/// So that a mistyped bucket is told before the work. Whoever may only write cannot ask.
void check_bucket(const S3Place& place) {
  const std::shared_ptr<S3Service> service = S3Service::current();
  if (service->was_checked(place.bucket())) {
    return;
  }
  const auto request = model::HeadBucketRequest().WithBucket(place.bucket());
  const auto outcome = place.send("write", [&](auto& client) { return client.HeadBucket(request); },
                                  {400, 403, 404});
  if (!outcome.IsSuccess() && S3Place::status_of(outcome.GetError()) == 404) {
    place.fail_without_bucket("write");
  }
  service->note_checked(place.bucket());
}

/// Gathers each part in a temporary file, so that many open outputs take no memory. An object of
/// one part is sent with one request.
class S3Output final : public WritableFile {
 public:
  S3Output(S3Place place, Host host)
      : place_(std::move(place)), host_(std::move(host)), part_(place_.url()) {}
  S3Output(const S3Output&) = delete;
  S3Output& operator=(const S3Output&) = delete;

  ~S3Output() override {
    try {
      abort_upload();
    } catch (...) {
      host_.warn(fmt::format("the unfinished upload of {} could not be removed from the server",
                             printable(place_.url())));
    }
  }

  bool is_file() const override { return true; }
  bool can_resume() const override { return false; }
  bool is_terminal() const override { return false; }
  uint64_t length() const override { return length_; }

  void write(std::string_view bytes) override {
    while (!bytes.empty()) {
      if (part_length_ == part_limit()) {
        upload_part();
      }
      const std::string_view piece = bytes.substr(0, part_limit() - part_length_);
      part_.append(piece);
      part_length_ += piece.size();
      length_ += piece.size();
      bytes.remove_prefix(piece.size());
    }
  }

  /// Nothing counts before the commit, and that is durable.
  void sync() override {}

  void commit() override {
    if (upload_id_.empty()) {
      auto request = place_.request<model::PutObjectRequest>();
      place_.send("write", [&](auto& client) { return client.PutObject(with_part(request)); });
      return;
    }
    upload_part();
    auto request = of_upload<model::CompleteMultipartUploadRequest>();
    request.SetMultipartUpload(parts_);
    place_.send("write", [&](auto& client) { return client.CompleteMultipartUpload(request); });
    upload_id_.clear();
  }

 private:
  uint64_t part_limit() const {
    return kFirstPartBytes << std::min(parts_.GetParts().size() / kPartsOfOneSize,
                                       kMostPartDoublings);
  }

  template <typename Request>
  Request of_upload() const {
    auto request = place_.request<Request>();
    request.SetUploadId(upload_id_);
    return request;
  }

  /// Each try reads the part from its start.
  template <typename Request>
  const Request& with_part(Request& request) const {
    const auto body = std::make_shared<std::fstream>(
        fmt::format("/proc/self/fd/{}", part_.descriptor()), std::ios::in | std::ios::binary);
    if (!body->is_open()) {
      throw_system_error("read a temporary copy of", place_.url());
    }
    request.SetBody(body);
    request.SetContentLength(static_cast<int64_t>(part_length_));
    request.SetContentType(kContentType);
    return request;
  }

  void begin_upload() {
    auto request = place_.request<model::CreateMultipartUploadRequest>();
    request.SetContentType(kContentType);
    const auto outcome =
        place_.send("write", [&](auto& client) { return client.CreateMultipartUpload(request); });
    upload_id_ = outcome.GetResult().GetUploadId();
  }

  void upload_part() {
    if (upload_id_.empty()) {
      begin_upload();
    }
    const int number = static_cast<int>(parts_.GetParts().size()) + 1;
    auto request = of_upload<model::UploadPartRequest>();
    request.SetPartNumber(number);
    const auto outcome =
        place_.send("write", [&](auto& client) { return client.UploadPart(with_part(request)); });
    part_ = TemporaryCopy(place_.url());
    part_length_ = 0;
    parts_.AddParts(
        model::CompletedPart().WithPartNumber(number).WithETag(outcome.GetResult().GetETag()));
  }

  void abort_upload() const {
    if (!upload_id_.empty()) {
      const auto request = of_upload<model::AbortMultipartUploadRequest>();
      place_.send("write", [&](auto& client) { return client.AbortMultipartUpload(request); },
                  {404});
    }
  }

  S3Place place_;
  Host host_;
  TemporaryCopy part_;
  uint64_t part_length_ = 0;
  uint64_t length_ = 0;
  /// Of the multipart upload, while there is one to complete or to abort.
  std::string upload_id_;
  model::CompletedMultipartUpload parts_;
};

}  // namespace

std::unique_ptr<WritableFile> create_s3_object(const WriteRequest& request) {
  S3Place place(request.path, request.host.wants_stop);
  if (place.key().empty() || place.key().ends_with('/')) {
    throw Error(ErrorKind::Usage,
                fmt::format("{} names no object to write", printable(place.url())));
  }
  if (!request.atomic || request.resume_at) {
    throw Error(ErrorKind::Unsupported,
                fmt::format("a live job cannot write to {}: its output grows in place, which an S3 "
                            "object cannot",
                            printable(place.url())),
                {}, "--roll-age writes a folder of whole objects instead");
  }
  check_bucket(place);
  return std::make_unique<S3Output>(std::move(place), request.host);
}

}  // namespace tenon::io
