#include "connectors/formats/avro/registry_settings.h"

#include <fmt/format.h>

#include "common/error.h"
#include "common/names.h"

namespace tenon::io::avro {

bool is_registry_option(std::string_view name) {
  return name == "registry" || name.starts_with("registry.");
}

void name_subjects(const std::string& topic, Options& options) {
  options.try_emplace("registry.subject", topic + "-value");
  options.try_emplace("registry.key_subject", topic + "-key");
}

RegistrySettings take_registry_settings(const std::string& owner, Options& options) {
  const auto take_option = [&](const std::string& name) {
    const auto option = options.extract(name);
    return option ? option.mapped() : "";
  };
  RegistrySettings settings{.owner = printable(owner),
                            .url = take_option("registry"),
                            .user = take_option("registry.user"),
                            .password = take_option("registry.password"),
                            .authorities = take_option("registry.ca"),
                            .certificate = take_option("registry.certificate"),
                            .private_key = take_option("registry.key"),
                            .value_subject = take_option("registry.subject"),
                            .key_subject = take_option("registry.key_subject")};
  const std::string url = lower_ascii(settings.url);
  if ((!url.starts_with("http://") && !url.starts_with("https://")) ||
      url.find_first_of("?# ") != std::string::npos) {
    throw Error(ErrorKind::Usage,
                fmt::format("{} is Avro, and needs the URL of a schema registry", settings.owner),
                {}, "give it the option registry, as in 'http://localhost:8081'");
  }
  while (settings.url.ends_with('/')) {
    settings.url.pop_back();
  }
  return settings;
}

}  // namespace tenon::io::avro
