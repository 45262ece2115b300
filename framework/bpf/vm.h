// A virtual machine: one running copy of an Object, with its own memory, maps and timers. There is
// no verifier. Instead, every access is checked as it happens, and loops have a budget.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "framework/bpf/action.h"
#include "framework/bpf/arena.h"
#include "framework/bpf/collections.h"
#include "framework/bpf/kernel.h"
#include "framework/bpf/maps.h"
#include "framework/bpf/memory.h"
#include "framework/bpf/object.h"
#include "framework/bpf/timers.h"

namespace plugsched::bpf {

struct Limits {
  uint64_t memory_bytes = uint64_t{1} << 30;
  // How many backward jumps and calls one entry from the kernel may make. Long stretches of code
  // and slow kernel functions count for more than one.
  int64_t steps = 10'000'000;
  int64_t setup_steps = 200'000'000;
};

// Any method may throw Fault, and may pass on what a kernel function throws.
class Vm {
 public:
  // The object and the kernel must outlive the machine.
  Vm(const Object& object, Kernel& kernel, int cpus, const Limits& limits = {});
  Vm(const Vm&) = delete;
  Vm& operator=(const Vm&) = delete;

  // Runs a program whose context is an array of these 64-bit words, as a struct_ops hook's is.
  uint64_t Run(const Program& program, std::initializer_list<uint64_t> context);

  // Runs a function with these arguments in its registers. A kernel function may do so too.
  uint64_t Call(Address function, std::initializer_list<uint64_t> arguments);

  // Programs get the larger budget of steps while this is on.
  void set_setting_up(bool setting_up) {
    budget_ = setting_up ? limits_.setup_steps : limits_.steps;
  }

  // Charges the work of a kernel function to the budget of the running program.
  void CountSteps(int64_t steps) {
    steps_left_ -= steps;
    if (steps_left_ < 0) [[unlikely]]
      RefuseEndlessLoop();
  }
  void CountBytes(uint64_t size) { CountSteps(static_cast<int64_t>(size / 64)); }

  // These reach memory for a kernel function, and count its bytes.
  std::string_view BytesAt(Address address, uint64_t size) {
    const std::span<const uint8_t> bytes = memory_.Readable(address, size);
    CountBytes(size);
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
  }
  std::span<uint8_t> RoomAt(Address address, uint64_t size) {
    const std::span<uint8_t> room = memory_.Writable(address, size);
    CountBytes(size);
    return room;
  }
  void Copy(Address to, Address from, uint64_t size) {
    if (size > 0) std::memmove(RoomAt(to, size).data(), BytesAt(from, size).data(), size);
  }

  // Ends the regions that have been freed, unless a program is running.
  void Reclaim() {
    if (frames_ == 0 && memory_.has_freed_regions()) ReclaimNow();
  }

  // The instruction that is calling the kernel, or that an exception has stopped, if there is one.
  std::optional<uint32_t> site() const {
    if (site_ == kNoSite) return std::nullopt;
    return site_;
  }

  void SetKernelVariable(std::string_view name, uint64_t value);

  // Changes the size of a data section, as a loader may before any program runs.
  void Resize(const DataSection& section, uint64_t size);

  Map& MapAt(Address address) { return memory_.OwnerOf<Map>(address); }
  const Object& object() const { return object_; }
  Kernel& kernel() { return kernel_; }
  int cpus() const { return cpus_; }
  Memory& memory() { return memory_; }
  const Memory& memory() const { return memory_; }
  Arena& arena() { return arena_; }
  Collections& collections() { return collections_; }
  Timers& timers() { return timers_; }

 private:
  using Registers = std::array<uint64_t, kRegisters>;
  class Frame;
  class Handlers;

  // What belongs to the function that is running, and is put back when a call that it made returns.
  struct State {
    Registers registers{};
    uint8_t* frame_top = nullptr;  // the host's address of what the frame pointer points to
  };

  // The kernel allows 8, but here hooks and callbacks that run within a kfunc share the stack.
  static constexpr int kMaxDepth = 32;
  static constexpr uint32_t kNoSite = UINT32_MAX;

  // interpreter.cc
  // The registers must be as they will be when the action first runs.
  Handler ChooseHandler(Action& action);
  // Charges the number of steps in the action's `imm`, and starts a new chain at its `next`.
  static Action* EndChain(Vm& vm, Action& action);

  // translation.cc
  Action& ActionAt(uint32_t index) {
    Action* action = actions_by_index_[index];
    return action != nullptr ? *action : NewActionAt(index);
  }
  Action& NewActionAt(uint32_t index);
  void Translate(Action& action);
  void ForgetActions();

  // vm.cc
  uint64_t RunOutermost(uint32_t entry, Address context);
  uint64_t RunNested(uint32_t entry, Address context);
  uint64_t Enter(uint32_t entry, std::initializer_list<uint64_t> arguments);
  uint64_t Execute(uint32_t entry, int depth);
  uint64_t ExecuteNested(uint32_t entry);
  void MapSection(const DataSection& section);
  void ReclaimNow();
  [[noreturn]] static void RefuseDeepCall();
  [[noreturn]] void RefuseEndlessLoop() const;

  const Object& object_;
  Kernel& kernel_;
  int cpus_;
  Limits limits_;
  Memory memory_;
  Arena arena_{memory_};
  Collections collections_{memory_};
  Timers timers_{*this};
  std::vector<Map*> local_storage_maps_;

  std::deque<Action> actions_;
  std::vector<Action*> actions_by_index_;  // by their first instruction; null until it is needed
  bool has_fixed_frame_pointer_;           // no instruction of the object writes to r10

  State state_;
  uint8_t* stack_ = nullptr;
  int frames_ = 0;
  uint32_t site_ = kNoSite;
  int64_t budget_ = limits_.steps;
  int64_t steps_left_ = 0;
  std::vector<bool> reported_remarks_;
};

// The context gets a frame of its own. This is inline, so that copying it takes a few instructions.
inline uint64_t Vm::Run(const Program& program, std::initializer_list<uint64_t> context) {
  const auto copy_into_frame = [&](int depth) {
    const size_t offset = depth * kFrameBytes - context.size() * sizeof(uint64_t);
    uint8_t* place = stack_ + offset;
    for (const uint64_t word : context) {
      std::memcpy(place, &word, sizeof(word));
      place += sizeof(word);
    }
    return AddressOf(kStackRegion) + offset;
  };
  if (frames_ == 0) [[likely]]
    return RunOutermost(program.entry, copy_into_frame(1));
  if (frames_ == kMaxDepth) RefuseDeepCall();
  return RunNested(program.entry, copy_into_frame(frames_ + 1));
}

}  // namespace plugsched::bpf
