#include "codegen/jit/jit.h"

#include <algorithm>
#include <atomic>
#include <optional>
#include <thread>
#include <utility>

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/Config/llvm-config.h>

#include "codegen/ir/internals.h"
#include "codegen/jit/backend.h"
#include "codegen/jit/forwarding.h"
#include "codegen/jit/linked_object.h"
#include "codegen/jit/machines.h"
#include "codegen/jit/object_cache.h"
#include "codegen/jit/recent.h"

namespace tenon::codegen {
namespace {

/// A call of a kernel counts for at least this many tuples, so that calls of one row add up.
constexpr uint32_t kLeastRowsOfCall = 256;
/// The linked code that the process keeps, and about what the linker holds for each module.
constexpr size_t kMostSharedBytes = size_t{2} << 20;
constexpr size_t kBytesOfLinking = size_t{32} << 10;

size_t quick_rows_for(const llvm::Module& module, Tiering tiering) {
  constexpr size_t kLongInstructions = 4000;
  const size_t lengths = module.getInstructionCount() / kLongInstructions;
  const auto rows =
      static_cast<size_t>(std::min<UInt128>(UInt128{tiering.quick_rows} * (lengths + 1), SIZE_MAX));
  return tiering.expects_many && lengths == 0 ? 0 : rows;
}

std::string bitcode_of(const llvm::Module& module) {
  std::string bitcode;
  llvm::raw_string_ostream stream(bitcode);
  llvm::WriteBitcodeToFile(module, stream);
  return bitcode;
}

/// For optimising: quick code is right too.
template <typename Work>
void ignoring_failure(const Work& work) {
  try {
    work();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
}

std::string optimised_text(Module& module, BackendOutput output) {
  Module::Internals& source = module.internals();
  source.define_constants();
  return run_backend(source.module, source.cpu, Tier::Optimised, output);
}

}  // namespace

struct Code::Tiers {
  Tiers(Module::Internals& source, size_t quick_rows);

  std::string key_of(Tier tier) const {
    return object_key({digest, tier == Tier::Quick ? "quick" : "optimised"});
  }
  std::optional<std::string> cached(Tier tier) const {
    return digest.empty() ? std::nullopt : find_object(key_of(tier));
  }
  std::string compile(llvm::Module& module, Tier tier) const;
  void link(const std::string& object, std::optional<LinkedObject>& linked);
  void start(llvm::Module& module);
  void optimise();
  static void* successor(Tiers* self, uint32_t function, uint32_t rows) noexcept;

  std::string cpu;
  std::map<std::string, void*> helpers;
  std::map<const void*, size_t> constants;
  std::vector<std::shared_ptr<const void>> kept;
  /// Of all that decides the machine code, or empty if none is cached.
  std::string digest;
  /// What callers enter.
  std::optional<LinkedObject> first;
  size_t bytes = 0;

  // For quick code that has loops.

  bool forwards = false;
  size_t quick_rows;
  std::string bitcode;
  std::vector<std::string> names;
  std::atomic<uint64_t> rows_seen = 0;
  std::optional<LinkedObject> second;
  /// By the functions' numbers. They may be read once `has_successors`.
  std::vector<void*> successors;
  std::atomic<bool> has_successors = false;
};

Code::Tiers::Tiers(Module::Internals& source, size_t quick_rows)
    : cpu(source.cpu), helpers(std::move(source.helpers)), quick_rows(quick_rows) {
  source.define_constants();
  constants = std::move(source.constants);
  kept = std::move(source.kept);
  forwards = quick_rows > 0 && std::ranges::any_of(source.module, gains_from_optimising);
  if (forwards || caches_objects()) {
    bitcode = bitcode_of(source.module);
  }
  if (caches_objects()) {
    digest = object_key({TENON_VERSION, LLVM_VERSION_STRING, host_description(), cpu, bitcode});
  }
}

void Code::Tiers::start(llvm::Module& module) {
  const Tier tier = quick_rows == 0 ? Tier::Optimised : Tier::Quick;
  std::optional<std::string> object = cached(Tier::Optimised);
  forwards = forwards && !object;
  if (forwards) {
    names = function_names(module);
    add_forwarding(module);
  } else {
    std::string().swap(bitcode);
  }
  if (!object && tier == Tier::Quick) {
    object = cached(Tier::Quick);
  }
  if (!object) {
    object = compile(module, tier);
  }
  bytes = object->size() + bitcode.size();
  link(*object, first);
}

std::string Code::Tiers::compile(llvm::Module& module, Tier tier) const {
  std::string object = run_backend(module, cpu, tier, BackendOutput::Object);
  if (!digest.empty()) {
    keep_object(key_of(tier), object);
  }
  return object;
}

void Code::Tiers::link(const std::string& object, std::optional<LinkedObject>& linked) {
  std::map<std::string, void*> symbols = helpers;
  symbols[kSuccessorSymbol] = reinterpret_cast<void*>(successor);
  symbols[kOwnerSymbol] = this;
  linked.emplace(object, symbols);
  if (!constants.empty()) {
    auto* const table = static_cast<const void**>(linked->address_of(kConstantsSymbol));
    for (const auto& [address, place] : constants) {
      table[place] = address;
    }
  }
}

void Code::Tiers::optimise() {
  std::optional<std::string> object = cached(Tier::Optimised);
  if (!object) {
    llvm::LLVMContext context;
    context.setDiscardValueNames(true);
    const std::unique_ptr<llvm::Module> module =
        llvm::cantFail(llvm::parseBitcodeFile(llvm::MemoryBufferRef(bitcode, ""), context));
    object = compile(*module, Tier::Optimised);
  }
  link(*object, second);
  for (const std::string& name : names) {
    successors.push_back(second->address_of(name));
  }
  std::string().swap(bitcode);
  has_successors.store(true, std::memory_order_release);
}

/// The call that passes `quick_rows` optimises. Other threads go on with quick code meanwhile.
void* Code::Tiers::successor(Tiers* self, uint32_t function, uint32_t rows) noexcept {
  if (self->has_successors.load(std::memory_order_acquire)) {
    return self->successors[function];
  }
  const uint32_t weight = std::max(rows, kLeastRowsOfCall);
  const uint64_t before = self->rows_seen.fetch_add(weight, std::memory_order_relaxed);
  if (before <= self->quick_rows && before + weight > self->quick_rows) {
    // LLVM gets a stack of its own, as the caller's may be a fiber's.
    const auto optimise = [self] { ignoring_failure([self] { self->optimise(); }); };
    ignoring_failure([&] { std::thread(optimise).join(); });
  }
  return nullptr;
}

Code::Code(Module& module, Tiering tiering)
    : tiers_(std::make_shared<Tiers>(module.internals(),
                                     quick_rows_for(module.internals().module, tiering))) {
  using RecentCode = Recent<std::shared_ptr<Tiers>, kMostSharedBytes>;
  // Code that points to nothing of its query can serve many, which saves linking it.
  const bool is_shared = !tiers_->digest.empty() && tiers_->constants.empty();
  const std::string key = tiers_->digest + std::to_string(tiers_->quick_rows);
  if (const auto known = is_shared ? RecentCode::get().find(key) : std::nullopt;
      known && (*known)->helpers == tiers_->helpers) {
    tiers_ = *known;
    return;
  }
  tiers_->start(module.internals().module);
  if (is_shared) {
    RecentCode::get().keep(key, tiers_, tiers_->bytes + kBytesOfLinking);
  }
}

Code::~Code() = default;

void* Code::address_of(std::string_view name) const {
  return tiers_->first->address_of(name);
}

std::string llvm_text(Module& module) {
  return optimised_text(module, BackendOutput::Ir);
}

std::string assembly_text(Module& module) {
  return optimised_text(module, BackendOutput::Assembly);
}

}  // namespace tenon::codegen
