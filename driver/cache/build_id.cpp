#include "driver/cache/build_id.h"

#include <algorithm>
#include <span>

#include <link.h>

#include "common/invariant.h"

namespace tenon::driver {
namespace {

std::string_view id_among_notes(std::string_view notes, size_t alignment) {
  const auto aligned = [=](size_t size) { return (size + alignment - 1) / alignment * alignment; };
  while (notes.size() >= sizeof(Elf64_Nhdr)) {
    Elf64_Nhdr note{};
    notes.copy(reinterpret_cast<char*>(&note), sizeof note);
    const size_t start = aligned(sizeof note + note.n_namesz);
    if (note.n_type == NT_GNU_BUILD_ID && notes.substr(sizeof note).starts_with(ELF_NOTE_GNU)) {
      return notes.substr(start, note.n_descsz);
    }
    notes.remove_prefix(std::min(aligned(start + note.n_descsz), notes.size()));
  }
  return {};
}

int take_own_id(dl_phdr_info* object, size_t /*size*/, void* found) {
  const std::span segments(object->dlpi_phdr, object->dlpi_phnum);
  const uintptr_t own_code = reinterpret_cast<uintptr_t>(&id_among_notes) - object->dlpi_addr;
  const auto holds_own_code = [&](const Elf64_Phdr& segment) {
    return segment.p_type == PT_LOAD && own_code - segment.p_vaddr < segment.p_memsz;
  };
  if (std::ranges::none_of(segments, holds_own_code)) {
    return 0;
  }
  auto& id = *static_cast<std::string_view*>(found);
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type == PT_NOTE && id.empty()) {
      const auto* notes = reinterpret_cast<const char*>(object->dlpi_addr + segment.p_vaddr);
      id = id_among_notes({notes, segment.p_memsz}, std::max<size_t>(segment.p_align, 4));
    }
  }
  return 1;
}

}  // namespace

std::string_view build_id() {
  std::string_view id;
  dl_iterate_phdr(take_own_id, &id);
  invariant(!id.empty(), "tenon is linked with a build id");
  return id;
}

}  // namespace tenon::driver
