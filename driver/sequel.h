#pragma once

#include "driver/backstage.h"

namespace tenon::driver {

/// The operation of the head, and all the stages that follow it, for one input.
std::shared_ptr<runtime::Sequel> make_sequel(std::shared_ptr<Backstage> backstage);

}  // namespace tenon::driver
