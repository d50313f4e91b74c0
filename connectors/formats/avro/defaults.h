#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "common/text/json_node.h"
#include "connectors/formats/avro/definition.h"

namespace tenon::io::avro {

/// Gives the defaults of one schema the binary encoding, so that they are read as any value is.
class DefaultEncoder {
 public:
  /// Nothing if `json` is no value of the type. Writers do not check that, so it is no fault.
  std::optional<std::string> encode(const Node& type, JsonNode json);

 private:
  bool put(const Node& type, JsonNode json, std::string& out);
  bool put_record(const Node& type, JsonNode json, std::string& out);
  bool put_items(const Node& type, JsonNode json, std::string& out);
  bool put_branch(const Node& type, JsonNode json, std::string& out);
  void count_work(size_t steps);

  /// Defaults hold other defaults, and each branch of a union is tried.
  size_t work_ = 0;
};

}  // namespace tenon::io::avro
