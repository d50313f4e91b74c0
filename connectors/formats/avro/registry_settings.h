#pragma once

#include <string>
#include <string_view>

#include "common/options.h"

namespace tenon::io::avro {

/// How to reach a schema registry, and where in it a topic's schemas are.
struct RegistrySettings {
  /// For messages: the relation, or `--output`.
  std::string owner;
  /// It may hold a password.
  std::string url;
  std::string user;
  std::string password;
  /// Files of PEM.
  std::string authorities;
  std::string certificate;
  std::string private_key;
  std::string value_subject;
  std::string key_subject;
};

/// Whether it is `registry` or begins with `registry.`.
bool is_registry_option(std::string_view name);

/// Names the subjects as Confluent's serializers do, unless the options name others.
void name_subjects(const std::string& topic, Options& options);

/// Takes its options out of `options`. Throws error[usage].
RegistrySettings take_registry_settings(const std::string& owner, Options& options);

}  // namespace tenon::io::avro
