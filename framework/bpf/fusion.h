// Joins neighbouring instructions into one that has the same effect, so that fewer are run:
//
//   r2 = r10; r2 += -4                      becomes   r2 = r10 - 4
//   r1 = ADDRESS; r1 = *(u32 *)(r1 + 8)     becomes   r1 = *(u32 *)(ADDRESS + 8)
//
// The code itself is not changed, so a jump may still lead to any instruction.
#pragma once

#include <cstdint>
#include <span>

#include "framework/bpf/instruction.h"

namespace plugsched::bpf {

struct FusedInstruction {
  // This is never a kMovWide or a kJump that leads forwards, and a kMov may add to its register.
  Instruction instruction;
  uint32_t site = 0;  // the one instruction among those joined that can fault or jump
  uint32_t next = 0;  // the instruction that follows, which is always further on
};

// Joins the instruction `first` with as many as it can of those that run after it.
FusedInstruction Fuse(std::span<const Instruction> code, uint32_t first);

}  // namespace plugsched::bpf
