// Left to itself, LLVM 19's slp-vectorizer gives wrong results in two ways. It narrows integers, and loses a sign
// extension on the way to a float. And it shuffles vectors that it loaded, which the x86 backend then loads again,
// after a store has changed them. So it gets no conversion of an integer but a bool's, and only volatile loads, which
// nothing merges or repeats.
#include "backend/cpu/pairing.h"

#include <llvm-c/Core.h>

#include <algorithm>
#include <string_view>
#include <vector>

namespace cotan::cpu {
namespace {

using Instructions = std::vector<LLVMValueRef>;

LLVMTypeKind kind_of(LLVMValueRef value) { return LLVMGetTypeKind(LLVMTypeOf(value)); }

bool carries_a_float(LLVMValueRef instruction) {
  const LLVMTypeKind kind = kind_of(instruction);
  return LLVMIsAPHINode(instruction) != nullptr && (kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind);
}

/// Widening a bool with zeros does not count, since it has no sign to lose.
bool converts_an_integer(LLVMValueRef instruction) {
  if (LLVMIsACastInst(instruction) == nullptr) return false;
  LLVMValueRef source = LLVMGetOperand(instruction, 0);
  if (kind_of(source) != LLVMIntegerTypeKind) return kind_of(instruction) == LLVMIntegerTypeKind;
  return LLVMIsAZExtInst(instruction) == nullptr || LLVMGetIntTypeWidth(LLVMTypeOf(source)) > 1;
}

bool may_be_paired(const Instructions& instructions) {
  const auto is_unfit = [](LLVMValueRef i) { return kind_of(i) == LLVMVectorTypeKind || converts_an_integer(i); };
  return std::ranges::any_of(instructions, carries_a_float) && std::ranges::none_of(instructions, is_unfit);
}

}  // namespace

std::vector<LLVMValueRef> instructions_of(LLVMValueRef function) {
  Instructions all;
  for (auto* block = LLVMGetFirstBasicBlock(function); block != nullptr; block = LLVMGetNextBasicBlock(block)) {
    for (auto* next = LLVMGetFirstInstruction(block); next != nullptr; next = LLVMGetNextInstruction(next))
      all.push_back(next);
  }
  return all;
}

void pair_scalar_loops(LLVMModuleRef module, const std::function<void(const char*)>& run_pass) {
  std::vector<LLVMValueRef> others;
  bool has_work = false;
  for (auto* function = LLVMGetFirstFunction(module); function != nullptr; function = LLVMGetNextFunction(function)) {
    const Instructions instructions = instructions_of(function);
    if (!may_be_paired(instructions)) {
      others.push_back(function);
      continue;
    }
    has_work = true;
    for (LLVMValueRef instruction : instructions) {
      if (LLVMIsALoadInst(instruction) != nullptr) LLVMSetVolatile(instruction, 1);
    }
  }
  if (!has_work) return;
  // The pass skips a function with this attribute, which must be gone before code is generated.
  constexpr std::string_view kSkipped = "noimplicitfloat";
  constexpr auto kOfFunction = static_cast<LLVMAttributeIndex>(LLVMAttributeFunctionIndex);
  const unsigned skipped = LLVMGetEnumAttributeKindForName(kSkipped.data(), kSkipped.size());
  for (LLVMValueRef function : others)
    LLVMAddAttributeAtIndex(function, kOfFunction, LLVMCreateEnumAttribute(LLVMGetModuleContext(module), skipped, 0));
  run_pass("function(slp-vectorizer)");
  for (LLVMValueRef function : others) LLVMRemoveEnumAttributeAtIndex(function, kOfFunction, skipped);
}

}  // namespace cotan::cpu
