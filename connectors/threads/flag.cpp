#include "connectors/threads/flag.h"

#include <cerrno>
#include <system_error>

#include <sys/eventfd.h>
#include <unistd.h>

#include "common/error.h"

namespace tenon::io {

Flag::Flag() : descriptor_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (descriptor_ < 0) {
    throw Error(ErrorKind::Io,
                "cannot make an event descriptor: " + std::generic_category().message(errno));
  }
}

Flag::~Flag() {
  close(descriptor_);
}

void Flag::raise() const {
  eventfd_write(descriptor_, 1);
}

void Flag::clear() const {
  eventfd_t count = 0;
  eventfd_read(descriptor_, &count);
}

}  // namespace tenon::io
