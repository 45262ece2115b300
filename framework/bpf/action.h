// The form in which the interpreter runs code. An instruction is turned into an action when a
// program first reaches it, so that the choices which depend only on the code are made once.
#pragma once

#include <cstdint>

#include "framework/bpf/instruction.h"

namespace plugsched::bpf {

class Vm;
struct Action;

// A handler does its action's work, and then calls the next action's handler. The last handler of
// such a chain returns the action at which a new chain starts, or null if the function has ended.
using Handler = Action* (*)(Vm& vm, Action& action);

// Code that runs straight on is charged by its length, when it jumps back or returns.
inline constexpr int64_t kInstructionsPerStep = 64;

struct Action {
  Handler handler = nullptr;
  Action* next = nullptr;
  Instruction instruction;  // it may stand for several of the object's instructions
  uint32_t site = 0;        // the number of the instruction that a fault is blamed on
  union {
    Action* target = nullptr;  // of a conditional jump
    uint8_t* bytes;            // of an access, when its base register holds `checked_base`
    uint64_t (*function)(Vm& vm, const uint64_t* arguments);  // of a call of the kernel
  };
  uint64_t checked_base = 0;
};

}  // namespace plugsched::bpf
