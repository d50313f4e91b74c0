#include "codegen/ir/numeric.h"

#include "codegen/ir/internals.h"

namespace tenon::codegen {
namespace {

namespace intrinsic = llvm::Intrinsic;
using Instruction = llvm::Instruction;

bool is_floating(Val value) {
  return value.raw->getType()->isFloatingPointTy();
}

Overflowing checked(intrinsic::ID operation, Val left, Val right) {
  llvm::IRBuilder<>& ir = ir_of(left);
  llvm::Value* pair = ir.CreateBinaryIntrinsic(operation, left.raw, right.raw);
  return {left.builder->wrap(ir.CreateExtractValue(pair, 0)),
          left.builder->wrap(ir.CreateExtractValue(pair, 1))};
}

Val binary(Instruction::BinaryOps operation, Val left, Operand right) {
  return left.builder->wrap(ir_of(left).CreateBinOp(operation, left.raw, right.beside(left).raw));
}

Val convert(Instruction::CastOps operation, Val value, Kind kind) {
  llvm::Type* type = value.builder->internals().type_of(kind);
  return value.builder->wrap(ir_of(value).CreateCast(operation, value.raw, type));
}

Val unary(intrinsic::ID operation, Val value) {
  return value.builder->wrap(ir_of(value).CreateUnaryIntrinsic(operation, value.raw));
}

}  // namespace

Overflowing checked_add(Val left, Val right, Sign sign) {
  return checked(
      sign == Sign::Signed ? intrinsic::sadd_with_overflow : intrinsic::uadd_with_overflow, left,
      right);
}

Overflowing checked_subtract(Val left, Val right, Sign sign) {
  return checked(
      sign == Sign::Signed ? intrinsic::ssub_with_overflow : intrinsic::usub_with_overflow, left,
      right);
}

Overflowing checked_multiply(Val left, Val right, Sign sign) {
  return checked(
      sign == Sign::Signed ? intrinsic::smul_with_overflow : intrinsic::umul_with_overflow, left,
      right);
}

Val quotient(Val left, Operand right, Sign sign) {
  const auto on_integers = sign == Sign::Signed ? Instruction::SDiv : Instruction::UDiv;
  return binary(is_floating(left) ? Instruction::FDiv : on_integers, left, right);
}

Val remainder(Val left, Operand right, Sign sign) {
  const auto on_integers = sign == Sign::Signed ? Instruction::SRem : Instruction::URem;
  return binary(is_floating(left) ? Instruction::FRem : on_integers, left, right);
}

Val less(Val left, Operand right, Sign sign) {
  return sign == Sign::Signed ? signed_less(left, right) : left < right;
}

Val extend(Val value, Kind kind, Sign sign) {
  return sign == Sign::Signed ? value.resize_signed(kind) : value.resize(kind);
}

Val apply(FloatOp operation, Val value) {
  switch (operation) {
    case FloatOp::Negate:
      return value.builder->wrap(ir_of(value).CreateFNeg(value.raw));
    case FloatOp::Abs:
      return unary(intrinsic::fabs, value);
    case FloatOp::Floor:
      return unary(intrinsic::floor, value);
    case FloatOp::Ceil:
      return unary(intrinsic::ceil, value);
    case FloatOp::Trunc:
      return unary(intrinsic::trunc, value);
    default:
      return unary(intrinsic::nearbyint, value);
  }
}

Val to_floating(Val value, Kind kind, Sign sign) {
  const auto on_integers = sign == Sign::Signed ? Instruction::SIToFP : Instruction::UIToFP;
  return convert(is_floating(value) ? Instruction::FPExt : on_integers, value, kind);
}

Val to_integer(Val value, Kind kind, Sign sign) {
  return convert(sign == Sign::Signed ? Instruction::FPToSI : Instruction::FPToUI, value, kind);
}

}  // namespace tenon::codegen
