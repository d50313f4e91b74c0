#include "codegen/jit/linked_object.h"

#include <cerrno>
#include <cmath>
#include <cstring>

#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#include <llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h>
#include <sys/mman.h>

#include "common/error.h"
#include "common/value.h"

// NOLINTBEGIN: the compiler's own routines, under their fixed names.
extern "C" {
tenon::Int128 __divti3(tenon::Int128, tenon::Int128);
tenon::Int128 __modti3(tenon::Int128, tenon::Int128);
tenon::UInt128 __udivti3(tenon::UInt128, tenon::UInt128);
tenon::UInt128 __umodti3(tenon::UInt128, tenon::UInt128);
double __floattidf(tenon::Int128);
float __floattisf(tenon::Int128);
tenon::Int128 __fixdfti(double);
tenon::Int128 __fixsfti(float);
}
// NOLINTEND

namespace tenon::codegen {
namespace {

namespace orc = llvm::orc;

template <typename Function>
void* erased(Function* function) {
  return reinterpret_cast<void*>(function);
}

/// What the back end calls where the processor has no instruction.
const std::map<std::string, void*>& library_calls() {
  using Unary = double(double);
  static const std::map<std::string, void*> calls{
      {"__divti3", erased(__divti3)},
      {"__modti3", erased(__modti3)},
      {"__udivti3", erased(__udivti3)},
      {"__umodti3", erased(__umodti3)},
      {"__floattidf", erased(__floattidf)},
      {"__floattisf", erased(__floattisf)},
      {"__fixdfti", erased(__fixdfti)},
      {"__fixsfti", erased(__fixsfti)},
      {"memcpy", erased(memcpy)},
      {"memmove", erased(memmove)},
      {"memset", erased(memset)},
      {"memcmp", erased(memcmp)},
      {"floor", erased<Unary>(floor)},
      {"floorf", erased(floorf)},
      {"ceil", erased<Unary>(ceil)},
      {"ceilf", erased(ceilf)},
      {"trunc", erased<Unary>(trunc)},
      {"truncf", erased(truncf)},
      {"round", erased<Unary>(round)},
      {"roundf", erased(roundf)},
      {"rint", erased<Unary>(rint)},
      {"rintf", erased(rintf)},
      {"nearbyint", erased<Unary>(nearbyint)},
      {"nearbyintf", erased(nearbyintf)},
      {"roundeven", erased(roundeven)},
      {"roundevenf", erased(roundevenf)},
      {"fmod", erased<double(double, double)>(fmod)},
      {"fmodf", erased(fmodf)},
  };
  return calls;
}

/// Tries what the linker does with its pages, as its errors do not tell.
bool forbids_executable_memory() {
  void* const page = mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) {
    return false;
  }
  const bool forbidden =
      mprotect(page, 1, PROT_READ | PROT_EXEC) != 0 && (errno == EACCES || errno == EPERM);
  munmap(page, 1);
  return forbidden;
}

void check(llvm::Error error) {
  if (!error) {
    return;
  }
  const std::string reason = llvm::toString(std::move(error));
  if (forbids_executable_memory()) {
    throw Error(ErrorKind::Unsupported,
                "this process may not make memory executable, which a compiled query needs", {},
                "allow it: MemoryDenyWriteExecute=no in a systemd unit, or execmem under SELinux");
  }
  throw Error(ErrorKind::Internal, "the JIT failed: " + reason);
}

template <typename T>
T checked(llvm::Expected<T> result) {
  check(result.takeError());
  return std::move(*result);
}

}  // namespace

struct LinkedObject::Session {
  Session()
      : execution(checked(orc::SelfExecutorProcessControl::Create(
            nullptr, std::make_unique<orc::InPlaceTaskDispatcher>()))),
        linker(execution),
        library(execution.createBareJITDylib("query")) {
    // The default reporter prints; a failure also comes back from `lookup`.
    execution.setErrorReporter(&llvm::consumeError);
  }
  ~Session() { llvm::consumeError(execution.endSession()); }

  orc::ExecutionSession execution;
  orc::ObjectLinkingLayer linker;
  orc::JITDylib& library;
};

LinkedObject::LinkedObject(const std::string& object, const std::map<std::string, void*>& helpers)
    : session_(std::make_unique<Session>()) {
  orc::SymbolMap symbols;
  for (const auto* known : {&helpers, &library_calls()}) {
    for (const auto& [name, address] : *known) {
      symbols[session_->execution.intern(name)] = {orc::ExecutorAddr::fromPtr(address),
                                                   llvm::JITSymbolFlags::Exported};
    }
  }
  check(session_->library.define(orc::absoluteSymbols(std::move(symbols))));
  check(session_->linker.add(session_->library, llvm::MemoryBuffer::getMemBufferCopy(object)));
}

LinkedObject::~LinkedObject() = default;

void* LinkedObject::address_of(std::string_view name) const {
  const auto symbol = checked(session_->execution.lookup({&session_->library}, name));
  return symbol.getAddress().toPtr<void*>();
}

}  // namespace tenon::codegen
