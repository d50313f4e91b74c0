#include "connectors/formats/avro/registry.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <memory>

#include <fmt/format.h>

#include "common/error.h"
#include "common/names.h"
#include "common/text/json_node.h"
#include "connectors/formats/avro/json_members.h"
#include "connectors/formats/avro/wire.h"
#include "connectors/formats/text/field_parser.h"

namespace tenon::io::avro {
namespace {

constexpr size_t kFrameBytes = 5;
constexpr size_t kMostReferences = 1000;
constexpr size_t kLongestReason = 600;
constexpr long kFound = 200;
constexpr long kNotFound = 404;

/// What the registry lacks now, it may have later.
class UnknownSchema : public Damage {
 public:
  using Damage::Damage;
};

/// What a reply says. One that is no JSON says nothing.
struct Answer {
  explicit Answer(std::string_view body) {
    std::shared_ptr<void> holder;
    const auto json = parse_json(body, holder);
    if (!json) {
      return;
    }
    schema = string_at(*json, "schema");
    schema_type = string_at(*json, "schemaType");
    message = string_at(*json, "message");
    id = json->member("id").and_then(whole_number);
    error_code = json->member("error_code").and_then(whole_number).value_or(0);
    if (const std::optional<JsonNode> list = json->member("references")) {
      list->for_each([&](std::string_view /*key*/, JsonNode reference) {
        references.emplace_back(string_at(reference, "subject"),
                                reference.member("version").and_then(whole_number).value_or(-1));
      });
    }
    if (json->is_array()) {
      numbers.emplace();
      json->for_each([&](std::string_view /*key*/, JsonNode number) {
        numbers->push_back(whole_number(number).value_or(-1));
      });
    }
  }

  std::string schema;
  std::string schema_type;
  std::string message;
  std::optional<int64_t> id;
  int64_t error_code = 0;
  std::vector<std::pair<std::string, int64_t>> references;
  std::optional<std::vector<int64_t>> numbers;
};

}  // namespace

std::optional<Framed> unframe(std::optional<std::string_view> bytes) {
  if (!bytes || bytes->size() < kFrameBytes || bytes->front() != '\0') {
    return std::nullopt;
  }
  Cursor in(bytes->substr(1));
  return Framed{.id = std::byteswap(in.read_raw<int32_t>()), .data = in.rest()};
}

Framed unframe_value(std::string_view bytes) {
  const std::optional<Framed> framed = unframe(bytes);
  if (!framed) {
    throw Damage(fmt::format("{} does not begin with a zero and the id of a schema, as Avro does",
                             excerpt(bytes)));
  }
  return *framed;
}

const Node& Registry::schema(int32_t id) {
  if (id < 0) {
    throw Damage(fmt::format("{} is not the id of a schema", id));
  }
  return schema_at(fmt::format("/schemas/ids/{}", id));
}

const Node& Registry::schema(const std::string& subject, int64_t version) {
  return schema_at(fmt::format("{}/{}", versions_path(subject), version));
}

std::vector<int64_t> Registry::versions(const std::string& subject) {
  const std::string path = versions_path(subject);
  std::optional<std::vector<int64_t>> versions = Answer(fetch(path).value_or("[]")).numbers;
  if (!versions) {
    fail({.status = kFound}, "give " + path);
  }
  std::ranges::sort(*versions, std::greater());
  return std::move(*versions);
}

const Node* Registry::newest(const std::string& subject) {
  const std::vector<int64_t> all = versions(subject);
  return all.empty() ? nullptr : &schema(subject, all.front());
}

const Node& Registry::newest_value() {
  const Node* value = newest(settings().value_subject);
  if (value == nullptr) {
    throw Error(ErrorKind::Input,
                fmt::format("{} has no subject \"{}\", from which to take the columns",
                            client_.title(), printable(settings().value_subject)),
                {}, "declare the columns, or name the subject with registry.subject");
  }
  return *value;
}

std::string Registry::add(const std::string& subject, const std::string& json) {
  const RegistryReply reply =
      client_.ask(versions_path(subject), fmt::format(R"({{"schema":{}}})", json_quoted(json)));
  const std::optional<int64_t> id = Answer(reply.body).id;
  if (reply.status != kFound || !id || *id < 0 || *id > INT32_MAX) {
    fail(reply, fmt::format("take the schema for the subject \"{}\"", printable(subject)));
  }
  std::string frame(1, '\0');
  put_raw(std::byteswap(static_cast<int32_t>(*id)), frame);
  return frame;
}

const Node& Registry::schema_at(const std::string& path) {
  const auto [place, is_new] = by_path_.try_emplace(path);
  Entry& entry = place->second;
  if (is_new) {
    try {
      std::set<std::string> loaded;
      load(path, entry.definition, loaded);
    } catch (const UnknownSchema&) {
      by_path_.erase(place);
      throw;
    } catch (const Damage& damage) {
      entry.damage = fmt::format("{} of {}: {}", path, client_.title(), damage.what());
    } catch (...) {
      by_path_.erase(place);
      throw;
    }
  }
  if (!entry.damage.empty()) {
    throw Damage(entry.damage);
  }
  return entry.definition.root();
}

void Registry::load(const std::string& path, Definition& definition,
                    std::set<std::string>& loaded) {
  if (!loaded.insert(path).second) {
    return;
  }
  if (loaded.size() > kMostReferences) {
    throw Damage(fmt::format("the schema refers to more than {} others", kMostReferences));
  }
  const std::optional<std::string> body = fetch(path);
  if (!body) {
    throw UnknownSchema(fmt::format("{} has no {}", client_.title(), path));
  }
  const Answer answer(*body);
  if (answer.schema.empty()) {
    fail({.status = kFound}, "give " + path);
  }
  if (!answer.schema_type.empty() && answer.schema_type != "AVRO") {
    throw Damage(fmt::format("the schema is of the type {}", excerpt(answer.schema_type)));
  }
  for (const auto& [subject, version] : answer.references) {
    load(fmt::format("{}/{}", versions_path(subject), version), definition, loaded);
  }
  definition.add(answer.schema);
}

std::string Registry::versions_path(const std::string& subject) const {
  return fmt::format("/subjects/{}/versions", client_.escaped(subject));
}

std::optional<std::string> Registry::fetch(const std::string& path) {
  RegistryReply reply = client_.ask(path);
  if (reply.status == kFound) {
    return std::move(reply.body);
  }
  // Its own codes are 40401 and on. A bare 404 is of a wrong URL, and says nothing of a message.
  if (reply.status != kNotFound || Answer(reply.body).error_code / 100 != kNotFound) {
    fail(reply, "give " + path);
  }
  return std::nullopt;
}

void Registry::fail(const RegistryReply& reply, std::string_view request) const {
  const bool is_denied = reply.status == 401 || reply.status == 403;
  // A refusal could repeat the credentials.
  const std::string reason = is_denied ? "access is denied" : Answer(reply.body).message;
  throw Error(ErrorKind::Io,
              fmt::format("{} did not {}: HTTP {}, {}", client_.title(), request, reply.status,
                          reason.empty() ? "and the answer is not a registry's"
                                         : printable(reason.substr(0, kLongestReason))),
              {}, is_denied ? "check registry.user and registry.password" : "");
}

}  // namespace tenon::io::avro
