#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

namespace tenon::codegen {

/// Object code in executable memory, which is freed with it.
class LinkedObject {
 public:
  /// `helpers` are the addresses of the symbols that it uses.
  LinkedObject(const std::string& object, const std::map<std::string, void*>& helpers);
  LinkedObject(const LinkedObject&) = delete;
  LinkedObject& operator=(const LinkedObject&) = delete;
  ~LinkedObject();

  void* address_of(std::string_view name) const;

 private:
  struct Session;
  std::unique_ptr<Session> session_;
};

}  // namespace tenon::codegen
