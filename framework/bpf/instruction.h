// The instructions of RFC 9669, decoded into a form that is easy to link and to run.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace plugsched::bpf {

// r0 to r10 are the program's. One more register is always 0, so that every operand can be written
// as `register + immediate`, and an operation needs no second form for an immediate operand.
inline constexpr int kArgumentRegisters = 5;  // r1 to r5
inline constexpr int kFramePointer = 10;
inline constexpr int kZeroRegister = 11;
inline constexpr int kRegisters = 12;

inline constexpr int kInstructionBytes = 8;
inline constexpr int kFrameBytes = 512;

// clang-format off
enum class Op : uint8_t {
  kInvalid,
  // dst = dst OP operand.
  kAdd, kSub, kMul, kDiv, kOr, kAnd, kLsh, kRsh, kNeg, kMod, kXor, kMov, kArsh, kSdiv, kSmod,
  kAdd32, kSub32, kMul32, kDiv32, kOr32, kAnd32, kLsh32, kRsh32, kNeg32, kMod32, kXor32, kMov32,
  kArsh32, kSdiv32, kSmod32,
  kSignExtend, kSignExtend32,  // from the lowest `offset` bits of the operand
  kSwapBytes,                  // of the lowest `offset` bits of dst
  kArenaCast,
  kMovWide,  // a move that takes up two instructions
  // Jump to the instruction `offset` if dst OP operand.
  kJump, kJeq, kJne, kJset, kJgt, kJge, kJlt, kJle, kJsgt, kJsge, kJslt, kJsle,
  kJeq32, kJne32, kJset32, kJgt32, kJge32, kJlt32, kJle32, kJsgt32, kJsge32, kJslt32, kJsle32,
  // dst = the memory at the operand.
  kLoad8, kLoad16, kLoad32, kLoad64, kLoadSigned8, kLoadSigned16, kLoadSigned32,
  // The memory at dst + offset = the operand. For an atomic, `imm` is the operation.
  kStore8, kStore16, kStore32, kStore64, kAtomic32, kAtomic64,
  kCall,        // the function at the instruction `offset`
  kCallHelper,  // the helper with the number `imm`; the loader replaces this
  kCallKernel,  // Object::kernel_functions[offset]
  kExit,
  // These two refer to Object::remarks[offset].
  kMovUnmodelled,  // reports what the kernel's model lacks, then dst = imm
  kTrap,           // stops the program
};
// clang-format on

struct Instruction {
  Op op = Op::kInvalid;
  uint8_t dst = 0;
  uint8_t src = kZeroRegister;
  bool reads_kernel = false;  // like the kernel, such a load gives 0 for a null pointer
  int32_t offset = 0;
  int64_t imm = 0;

  bool IsJump() const { return op >= Op::kJump && op <= Op::kJsle32; }
  bool IsLoad() const { return op >= Op::kLoad8 && op <= Op::kLoadSigned32; }
  bool IsStore() const { return op >= Op::kStore8 && op <= Op::kAtomic64; }
  // Whether the instruction after this one can be the next to run.
  bool MayGoOn() const {
    return op != Op::kJump && op != Op::kExit && op != Op::kInvalid && op != Op::kTrap &&
           op != Op::kCallHelper;
  }
  bool HasImmediateOperand() const {
    return src == kZeroRegister && (op == Op::kMovWide || (op >= Op::kAdd && op <= Op::kSmod32));
  }
};

inline constexpr Instruction kDoNothing{.op = Op::kAdd};

// Appends a section's instructions to `code`, and then one kInvalid, to which any jump out of the
// section leads. A call also keeps its `imm`, for the sake of its relocation.
void Decode(std::string_view section, std::vector<Instruction>& code);

}  // namespace plugsched::bpf
