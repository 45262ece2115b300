// Turns instructions into actions as programs reach them, and links the actions to each other.
#include <algorithm>

#include "framework/bpf/fusion.h"
#include "framework/bpf/vm.h"

namespace plugsched::bpf {
namespace {

// An optimizing compiler turns a handler's call of the next into a jump, but C++ does not promise
// that. To bound the host's stack, a chain leads only forwards, and within one such block of code.
constexpr uint32_t kInstructionsPerChain = 256;

}  // namespace

[[gnu::noinline]] Action& Vm::NewActionAt(uint32_t index) {
  const Handler translate = [](Vm& vm, Action& action) {
    vm.Translate(action);
    return &action;
  };
  actions_by_index_[index] = &actions_.emplace_back(Action{.handler = translate, .site = index});
  return actions_.back();
}

void Vm::Translate(Action& action) {
  const uint32_t first = action.site;
  const FusedInstruction fused = Fuse(object_.code, first);
  const Instruction& in = fused.instruction;
  const auto link_to = [&](uint32_t index) {
    const int64_t steps = index <= fused.site ? 1 + (fused.site - index) / kInstructionsPerStep : 0;
    Action* next = &ActionAt(index);
    if (steps == 0 && index / kInstructionsPerChain == first / kInstructionsPerChain) return next;
    return &actions_.emplace_back(Action{EndChain, next, {.imm = steps}, fused.site});
  };
  Action translated{.instruction = in, .site = fused.site};
  if (in.MayGoOn()) translated.next = link_to(fused.next);
  if (in.IsJump()) translated.target = link_to(in.offset);
  if (in.op == Op::kCallKernel) translated.function = object_.kernel_functions[in.offset].call;
  translated.handler = ChooseHandler(translated);
  action = translated;
}

void Vm::ForgetActions() {
  if (actions_.empty()) return;
  actions_.clear();
  std::ranges::fill(actions_by_index_, nullptr);
}

}  // namespace plugsched::bpf
