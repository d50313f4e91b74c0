#pragma once

#include <vector>

#include "connectors/formats/text/survey.h"
#include "connectors/host.h"
#include "connectors/kafka/settings.h"

namespace tenon::io::kafka {

/// The columns of a topic of JSON, from its oldest messages; none if it has no such message.
std::vector<Survey::Found> survey_topic(const SourceSettings& settings, const Host& host);

}  // namespace tenon::io::kafka
