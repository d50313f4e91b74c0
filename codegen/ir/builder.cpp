#include "codegen/ir/builder.h"

#include <array>

#include <llvm/IR/MDBuilder.h>

#include "codegen/ir/internals.h"
#include "common/error.h"
#include "common/invariant.h"

namespace tenon::codegen {
namespace {

using Predicate = llvm::CmpInst::Predicate;

/// What LLVM needs at its peak for an instruction and for a block, from the IR to machine code.
constexpr size_t kInstructionBytes = 700;
constexpr size_t kBlockBytes = 1000;

Val arithmetic(Val left, Operand right, llvm::Instruction::BinaryOps on_integers,
               llvm::Instruction::BinaryOps on_floats) {
  const auto operation = left.raw->getType()->isFloatingPointTy() ? on_floats : on_integers;
  return left.builder->wrap(ir_of(left).CreateBinOp(operation, left.raw, right.beside(left).raw));
}

Val bitwise(Val left, Operand right, llvm::Instruction::BinaryOps operation) {
  return arithmetic(left, right, operation, operation);
}

/// AND or OR, where a constant Bool equal to `decisive` settles the result.
Val logical(Val left, Val right, llvm::Instruction::BinaryOps operation, bool decisive) {
  if (left.raw->getType()->isIntegerTy(1)) {
    if (const auto known = left.known()) {
      return (*known != 0) == decisive ? left : right;
    }
    if (const auto known = right.known()) {
      return (*known != 0) == decisive ? right : left;
    }
  }
  return bitwise(left, right, operation);
}

Val compare(Val left, Operand right, Predicate on_integers, Predicate on_floats) {
  const Predicate predicate = left.raw->getType()->isFloatingPointTy() ? on_floats : on_integers;
  return left.builder->wrap(ir_of(left).CreateCmp(predicate, left.raw, right.beside(left).raw));
}

Kind in_memory(Kind kind) {
  return kind == Kind::Bool ? Kind::I8 : kind;
}

}  // namespace

Module::Module(std::string cpu, ScriptMemory memory)
    : internals_(std::make_unique<Internals>()), memory_(memory) {
  internals_->cpu = std::move(cpu);
}

Module::~Module() = default;

void Module::keep_erased(std::shared_ptr<const void> object) {
  internals_->kept.push_back(std::move(object));
}

void Module::Internals::define_constants() {
  llvm::GlobalVariable* declared = module.getNamedGlobal(kConstantsSymbol);
  if (declared == nullptr) {
    return;
  }
  auto* type = llvm::ArrayType::get(llvm::PointerType::getUnqual(context), constants.size());
  declared->replaceInitializer(llvm::ConstantAggregateZero::get(type));
  declared->setExternallyInitialized(true);
  declared->setDSOLocal(true);
}

Kind kind_of(Storage storage) {
  static_assert(static_cast<int>(Storage::Float64) == static_cast<int>(Kind::F64) &&
                static_cast<int>(Storage::Bytes) == static_cast<int>(Kind::Ptr));
  return static_cast<Kind>(storage);
}

llvm::Type* Builder::Internals::type_of(Kind kind) {
  switch (kind) {
    case Kind::Bool:
      return ir.getInt1Ty();
    case Kind::F32:
      return ir.getFloatTy();
    case Kind::F64:
      return ir.getDoubleTy();
    case Kind::Ptr:
      return ir.getPtrTy();
    case Kind::Void:
      return ir.getVoidTy();
    default:
      return ir.getIntNTy(4U << static_cast<unsigned>(kind));
  }
}

Kind Val::kind() const {
  for (auto kind = Kind::Bool; kind != Kind::Void;
       kind = static_cast<Kind>(static_cast<int>(kind) + 1)) {
    if (builder->internals().type_of(kind) == raw->getType()) {
      return kind;
    }
  }
  return Kind::Void;
}

std::optional<int64_t> Val::known() const {
  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(raw);
  if (constant == nullptr) {
    return std::nullopt;
  }
  return constant->getBitWidth() == 1 ? int64_t{constant->isOne()}
                                      : constant->getValue().trySExtValue();
}

Val Val::like(int64_t value) const {
  llvm::Type* type = raw->getType();
  if (type->isFloatingPointTy()) {
    return builder->floating(kind(), static_cast<double>(value));
  }
  if (type->isPointerTy()) {
    return builder->constant(Kind::Ptr, value);
  }
  const llvm::APInt bits = llvm::APInt(64, value, true).sextOrTrunc(type->getScalarSizeInBits());
  return builder->wrap(llvm::ConstantInt::get(type, bits));
}

Val Val::resize(Kind kind) const {
  return builder->wrap(ir_of(*this).CreateZExtOrTrunc(raw, builder->internals().type_of(kind)));
}

Val Val::resize_signed(Kind kind) const {
  return builder->wrap(ir_of(*this).CreateSExtOrTrunc(raw, builder->internals().type_of(kind)));
}

Val Val::reinterpret(Kind kind) const {
  return builder->wrap(
      ir_of(*this).CreateBitOrPointerCast(raw, builder->internals().type_of(kind)));
}

Val operator+(Val left, Operand right) {
  if (left.raw->getType()->isPointerTy()) {
    const Val bytes = right.value ? right.value.resize(Kind::I64) : left.builder->i64(right.number);
    return bytes.known() == 0 ? left
                              : left.builder->wrap(ir_of(left).CreatePtrAdd(left.raw, bytes.raw));
  }
  return arithmetic(left, right, llvm::Instruction::Add, llvm::Instruction::FAdd);
}

Val operator-(Val left, Operand right) {
  return arithmetic(left, right, llvm::Instruction::Sub, llvm::Instruction::FSub);
}

Val operator*(Val left, Operand right) {
  return arithmetic(left, right, llvm::Instruction::Mul, llvm::Instruction::FMul);
}

Val operator&(Val left, Operand right) {
  return logical(left, right.beside(left), llvm::Instruction::And, false);
}

Val operator|(Val left, Operand right) {
  return logical(left, right.beside(left), llvm::Instruction::Or, true);
}

Val operator^(Val left, Operand right) {
  return bitwise(left, right, llvm::Instruction::Xor);
}
Val operator<<(Val left, Operand right) {
  return bitwise(left, right, llvm::Instruction::Shl);
}
Val operator>>(Val left, Operand right) {
  return bitwise(left, right, llvm::Instruction::LShr);
}
Val operator!(Val operand) {
  return operand ^ -1;
}

Val operator==(Val left, Operand right) {
  return compare(left, right, Predicate::ICMP_EQ, Predicate::FCMP_OEQ);
}

Val operator!=(Val left, Operand right) {
  return compare(left, right, Predicate::ICMP_NE, Predicate::FCMP_UNE);
}

Val operator<(Val left, Operand right) {
  return compare(left, right, Predicate::ICMP_ULT, Predicate::FCMP_OLT);
}

Val operator<=(Val left, Operand right) {
  return compare(left, right, Predicate::ICMP_ULE, Predicate::FCMP_OLE);
}

Val signed_less(Val left, Operand right) {
  return compare(left, right, Predicate::ICMP_SLT, Predicate::FCMP_OLT);
}

Val Var::get() const {
  Builder& builder = *address.builder;
  return builder.wrap(ir_of(address).CreateLoad(builder.internals().type_of(kind), address.raw));
}

void Var::set(Operand value) const {
  const Val stored = value.value ? value.value : address.builder->constant(kind, value.number);
  ir_of(address).CreateStore(stored.raw, address.raw);
}

Builder::Builder(Module& module, std::string_view name, Kind result,
                 const std::vector<Kind>& parameters)
    : internals_(std::make_unique<Internals>(module)) {
  std::vector<llvm::Type*> types;
  types.reserve(parameters.size());
  for (const Kind kind : parameters) {
    types.push_back(internals_->type_of(kind));
  }
  auto* signature = llvm::FunctionType::get(internals_->type_of(result), types, false);
  llvm::Function* function = llvm::Function::Create(signature, llvm::Function::ExternalLinkage,
                                                    name, module.internals().module);
  function->setDoesNotThrow();
  if (result == Kind::Bool) {
    function->addRetAttr(llvm::Attribute::ZExt);
  }
  internals_->function = function;
  internals_->ir.SetInsertPoint(label("entry"));
  place(label("start"));
}

Builder::~Builder() {
  for (llvm::BasicBlock& block : *internals_->function) {
    if (block.getTerminator() == nullptr) {
      internals_->ir.SetInsertPoint(&block);
      internals_->ir.CreateUnreachable();
    }
  }
}

Module& Builder::module() const {
  return internals_->module;
}

Val Builder::wrap(llvm::Value* value) {
  if (llvm::isa<llvm::Instruction>(value)) {
    module().memory().take(kInstructionBytes);
  }
  return {this, value};
}

Val Builder::parameter(size_t index) {
  return wrap(internals_->function->getArg(index));
}

void Builder::counts_rows_at(size_t offset) {
  internals_->function->addFnAttr(kRowsAttribute, std::to_string(offset));
}

Val Builder::constant(Kind kind, Int128 value) {
  if (kind == Kind::Ptr) {
    invariant(value == 0, "no address is written into code");
    return wrap(llvm::ConstantPointerNull::get(internals_->ir.getPtrTy()));
  }
  if (kind == Kind::F32 || kind == Kind::F64) {
    return floating(kind, static_cast<double>(value));
  }
  const std::array words{static_cast<uint64_t>(value), static_cast<uint64_t>(value >> 64)};
  llvm::Type* type = internals_->type_of(kind);
  return wrap(
      llvm::ConstantInt::get(type, llvm::APInt(128, words).trunc(type->getIntegerBitWidth())));
}

Val Builder::floating(Kind kind, double value) {
  return wrap(llvm::ConstantFP::get(internals_->type_of(kind), value));
}

Val Builder::pointer(const void* address) {
  if (address == nullptr) {
    return constant(Kind::Ptr, 0);
  }
  Module::Internals& owner = module().internals();
  const size_t place = owner.constants.try_emplace(address, owner.constants.size()).first->second;
  llvm::Type* unsized = llvm::ArrayType::get(internals_->ir.getPtrTy(), 0);
  const Val table = wrap(owner.module.getOrInsertGlobal(kConstantsSymbol, unsized));
  return load_input_at(Kind::Ptr, table, i64(place));
}

Val Builder::load(Kind kind, Val address) {
  llvm::Type* type = internals_->type_of(in_memory(kind));
  const Val value = wrap(internals_->ir.CreateAlignedLoad(type, address.raw, llvm::Align(1)));
  return kind == Kind::Bool ? value != 0 : value;
}

void Builder::store(Val address, Val value) {
  const Val stored = value.kind() == Kind::Bool ? value.resize(Kind::I8) : value;
  internals_->ir.CreateAlignedStore(stored.raw, address.raw, llvm::Align(1));
}

Val Builder::load_at(Kind kind, Val array, Val index) {
  llvm::Type* type = internals_->type_of(in_memory(kind));
  return load(kind, wrap(internals_->ir.CreateGEP(type, array.raw, index.resize(Kind::I64).raw)));
}

Val Builder::load_input_at(Kind kind, Val array, Val index) {
  const Val value = load_at(in_memory(kind), array, index);
  llvm::cast<llvm::LoadInst>(value.raw)->setMetadata(
      llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(internals_->ir.getContext(), {}));
  return kind == Kind::Bool ? value != 0 : value;
}

void Builder::store_at(Val array, Val index, Val value) {
  llvm::Type* type = internals_->type_of(in_memory(value.kind()));
  store(wrap(internals_->ir.CreateGEP(type, array.raw, index.resize(Kind::I64).raw)), value);
}

void Builder::prefetch(Val address) {
  const Val for_reading = i32(0);
  const Val into_second_level = i32(2);
  const Val data_cache = i32(1);
  internals_->ir.CreateIntrinsic(
      llvm::Intrinsic::prefetch, {address.raw->getType()},
      {address.raw, for_reading.raw, into_second_level.raw, data_cache.raw});
}

Val Builder::load_vector(Kind kind, unsigned lanes, Val address) {
  llvm::Type* type = llvm::FixedVectorType::get(internals_->type_of(kind), lanes);
  return wrap(internals_->ir.CreateAlignedLoad(type, address.raw, llvm::Align(1)));
}

Val Builder::splat(Val value, unsigned lanes) {
  return wrap(internals_->ir.CreateVectorSplat(lanes, value.raw));
}

Val Builder::select(Val condition, Val then, Operand otherwise) {
  if (const auto known = condition.known()) {
    return *known != 0 ? then : otherwise.beside(then);
  }
  llvm::Value* result =
      internals_->ir.CreateSelect(condition.raw, then.raw, otherwise.beside(then).raw);
  // Conditions depend on users' data, so the back end must not turn them into branches.
  if (auto* instruction = llvm::dyn_cast<llvm::SelectInst>(result)) {
    instruction->setMetadata(llvm::LLVMContext::MD_unpredictable,
                             llvm::MDBuilder(internals_->ir.getContext()).createUnpredictable());
  }
  return wrap(result);
}

Var Builder::variable(Val initial) {
  const Val address =
      at_entry([&] { return wrap(internals_->ir.CreateAlloca(initial.raw->getType())); });
  const Var variable{address, initial.kind()};
  variable.set(initial);
  return variable;
}

Val Builder::scratch(size_t bytes) {
  return at_entry([&] {
    llvm::AllocaInst* memory =
        internals_->ir.CreateAlloca(llvm::ArrayType::get(internals_->ir.getInt8Ty(), bytes));
    memory->setAlignment(llvm::Align(16));
    return wrap(memory);
  });
}

Val Builder::at_entry(const std::function<Val()>& compute) {
  const llvm::IRBuilderBase::InsertPointGuard restore(internals_->ir);
  internals_->ir.SetInsertPoint(internals_->function->getEntryBlock().getTerminator());
  return compute();
}

Label Builder::label(std::string_view name) {
  module().memory().take(kBlockBytes);
  return llvm::BasicBlock::Create(internals_->ir.getContext(), name, internals_->function);
}

void Builder::place(Label label) {
  internals_->ir.CreateBr(label);
  label->moveAfter(internals_->ir.GetInsertBlock());
  internals_->ir.SetInsertPoint(label);
}

void Builder::jump(Label label) {
  internals_->ir.CreateBr(label);
  internals_->ir.SetInsertPoint(this->label("dead"));
}

void Builder::jump_if(Val condition, Label label, Odds odds) {
  if (condition.known() == 0) {
    return;
  }
  llvm::MDBuilder metadata(internals_->ir.getContext());
  llvm::MDNode* weights = nullptr;
  if (odds != Odds::Even) {
    weights = odds == Odds::Likely ? metadata.createLikelyBranchWeights()
                                   : metadata.createUnlikelyBranchWeights();
  }
  Label next = this->label("next");
  next->moveAfter(internals_->ir.GetInsertBlock());
  internals_->ir.CreateCondBr(condition.raw, label, next, weights);
  internals_->ir.SetInsertPoint(next);
}

void Builder::ret(Val result) {
  if (result) {
    internals_->ir.CreateRet(result.raw);
  } else {
    internals_->ir.CreateRetVoid();
  }
  internals_->ir.SetInsertPoint(label("dead"));
}

void Builder::when(Val condition, const Body& then, Odds odds) {
  when_else(condition, then, [] {}, odds);
}

void Builder::when_else(Val condition, const Body& then, const Body& otherwise, Odds odds) {
  if (const auto known = condition.known()) {
    (*known != 0 ? then : otherwise)();
    return;
  }
  Label taken = label("then");
  Label after = label("after");
  jump_if(condition, taken, odds);
  otherwise();
  jump(after);
  place(taken);
  then();
  place(after);
}

void Builder::loop_while(const std::function<Val()>& condition, const Body& body) {
  Label again = label("while");
  Label after = label("after");
  place(again);
  jump_if(!condition(), after);
  body();
  jump(again);
  place(after);
}

void Builder::for_each(Val begin, Val end, const std::function<void(Val)>& body) {
  const Var index = variable(begin);
  Label again = label("loop");
  Label after = label("after");
  // Tested at the bottom, as no pass will rotate the loop.
  jump_if(end <= begin, after);
  place(again);
  const Val current = index.get();
  body(current);
  index.set(current + 1);
  jump_if(index.get() != end, again);
  place(after);
}

Val Builder::call_address(std::string_view name, void* address, Kind result,
                          const std::vector<Kind>& parameters, const std::vector<Val>& arguments) {
  Module::Internals& owner = module().internals();
  std::string symbol(name);
  // Overloads may share a name, but not a symbol.
  while (owner.helpers.try_emplace(symbol, address).first->second != address) {
    symbol += '_';
  }
  std::vector<llvm::Type*> types;
  std::vector<llvm::Value*> values;
  for (size_t index = 0; index < arguments.size(); ++index) {
    if (arguments[index].kind() != parameters[index]) {
      throw Error(ErrorKind::Internal, "an argument of " + symbol + " has the wrong type");
    }
    const Val value =
        parameters[index] == Kind::Bool ? arguments[index].resize(Kind::I32) : arguments[index];
    types.push_back(value.raw->getType());
    values.push_back(value.raw);
  }
  auto* signature = llvm::FunctionType::get(internals_->type_of(result), types, false);
  llvm::CallInst* call =
      internals_->ir.CreateCall(owner.module.getOrInsertFunction(symbol, signature), values);
  call->setDoesNotThrow();
  return wrap(call);
}

}  // namespace tenon::codegen
