#include "connectors/files/text/likeness.h"

#include "common/error.h"
#include "connectors/filesystems/file_stream.h"

namespace tenon::io {
namespace {

/// A file whose text is read from its start. It may be half written.
class Text {
 public:
  Text(const SharedFile& file, const TextOptions& options, Encoding known)
      : stream_(std::make_unique<FileStream>(file, FileStream::kNoLimit, true), file->name(),
                options.encoding) {
    if (known <= Encoding::Windows1252) {
      stream_.assume(known);
    }
  }

  /// Fewer bytes at its end. Only the start may be asked for again.
  std::string read(uint64_t offset, size_t size) {
    try {
      top_up(stream_, start_, Digest::kBytes);
      std::string text = start_.substr(std::min<uint64_t>(offset, start_.size()), size);
      if (offset <= start_.size() || stream_.skip(offset - start_.size())) {
        top_up(stream_, text, size);
      }
      return text;
    } catch (const Error& error) {
      // Reading its rows tells of the damage.
      if (error.kind() != ErrorKind::Input) {
        throw;
      }
      return {};
    }
  }

 private:
  TextStream stream_;
  std::string start_;
};

}  // namespace

std::string head_of(const SharedFile& file, const TextOptions& options) {
  return Text(file, options, Encoding::Undecided).read(0, Digest::kBytes);
}

bool begins_with(std::string_view text, Digest digest) {
  return Digest::of(text.substr(0, digest.size)) == digest;
}

Likeness compare(const SharedFile& file, const Mark& mark, const TextOptions& options) {
  Text text(file, options, mark.encoding);
  const std::string head = text.read(0, Digest::kBytes);
  if (!begins_with(head, mark.opening)) {
    return Likeness::Other;
  }
  if (!begins_with(head, mark.head)) {
    return head.size() < mark.head.size ? Likeness::Shorter : Likeness::Edited;
  }
  const std::string tail = text.read(mark.offset - mark.tail.size, mark.tail.size);
  if (tail.size() < mark.tail.size) {
    return Likeness::Shorter;
  }
  return Digest::of(tail) == mark.tail ? Likeness::Same : Likeness::Edited;
}

}  // namespace tenon::io
