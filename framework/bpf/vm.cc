#include "framework/bpf/vm.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

namespace plugsched::bpf {
namespace {

// The kernel's verifier refuses such an instruction, so compilers never emit one.
bool MayWriteFramePointer(const Instruction& in) {
  if (in.src == kFramePointer && (in.op == Op::kAtomic32 || in.op == Op::kAtomic64)) return true;
  return in.dst == kFramePointer && !in.IsStore() && !in.IsJump();
}

template <size_t kCount>
void Clear(uint64_t* registers) {
  std::memset(registers, 0, kCount * sizeof(uint64_t));
}

// Puts a value back at the end of a scope. The copy is kept as bytes, which compilers move in wider
// pieces than they move a struct's members.
template <class Value>
class Restorer {
 public:
  explicit Restorer(Value& value) : value_(value) {
    std::memcpy(bytes_.data(), &value, sizeof(Value));
  }
  Restorer(const Restorer&) = delete;
  Restorer& operator=(const Restorer&) = delete;
  ~Restorer() { std::memcpy(static_cast<void*>(&value_), bytes_.data(), sizeof(Value)); }

 private:
  Value& value_;
  std::array<char, sizeof(Value)> bytes_;
};

}  // namespace

// Holds the frame of the stack that is above the first `depth` frames.
class Vm::Frame {
 public:
  Frame(Vm& vm, int depth) : vm_(vm), depth_(depth) {
    if (depth == kMaxDepth) RefuseDeepCall();
    if (depth == 0) vm.steps_left_ = vm.budget_;
    vm.frames_ = depth + 1;
  }
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;
  ~Frame() { vm_.frames_ = depth_; }

  uint32_t top_offset() const { return (depth_ + 1) * kFrameBytes; }

 private:
  Vm& vm_;
  int depth_;
};

Vm::Vm(const Object& object, Kernel& kernel, int cpus, const Limits& limits)
    : object_(object),
      kernel_(kernel),
      cpus_(cpus),
      limits_(limits),
      memory_(limits.memory_bytes),
      actions_by_index_(object.code.size()),
      has_fixed_frame_pointer_(std::ranges::none_of(object.code, MayWriteFramePointer)),
      reported_remarks_(object.remarks.size()) {
  memory_.Map(kStackRegion, {"the stack", kMaxDepth * kFrameBytes});
  stack_ = memory_.Contents(AddressOf(kStackRegion)).data();
  for (const DataSection& section : object.sections) MapSection(section);
  for (const auto& [address, name] : object.kernel_variables)
    memory_.Map(RegionOf(address), {name.c_str(), sizeof(uint64_t), 0});
  for (const MapSpec& spec : object.maps) {
    memory_.Map(RegionOf(spec.address), {Map::kWhat});
    Map& map = memory_.Attach<Map>(spec.address, NewMap(spec, memory_, cpus));
    if (map.is_local_storage()) local_storage_maps_.push_back(&map);
  }
}

void Vm::MapSection(const DataSection& section) {
  if (RegionOf(section.address) == kArenaRegion) {
    arena_.Reserve(OffsetOf(section.address) + section.size);
  } else {
    Resize(section, section.size);
  }
  const std::span<uint8_t> bytes = memory_.Contents(section.address);
  for (const auto& [offset, initial] : section.initial_bytes)
    std::ranges::copy(initial, bytes.begin() + OffsetOf(section.address) + offset);
}

void Vm::Resize(const DataSection& section, uint64_t size) {
  // The section may move, and actions point into it.
  ForgetActions();
  memory_.Map(RegionOf(section.address),
              {section.name.c_str(), size, section.is_writable ? size : 0});
}

void Vm::SetKernelVariable(std::string_view name, uint64_t value) {
  for (const auto& [address, known] : object_.kernel_variables) {
    if (known == name) std::memcpy(memory_.Contents(address).data(), &value, sizeof(value));
  }
}

uint64_t Vm::Call(Address function, std::initializer_list<uint64_t> arguments) {
  if (RegionOf(function) != kCodeRegion || OffsetOf(function) >= object_.code.size())
    throw Fault("a stray pointer: it gave a callback that is not a function");
  if (frames_ > 0) CountSteps(1);
  return Enter(OffsetOf(function), arguments);
}

// No function is running, so there is no state to put back afterwards.
[[gnu::flatten]] uint64_t Vm::RunOutermost(uint32_t entry, Address context) {
  const Frame frame(*this, 0);
  Clear<kArgumentRegisters - 1>(&state_.registers[2]);
  state_.registers[1] = context;
  const uint64_t result = Execute(entry, 1);
  site_ = kNoSite;
  return result;
}

uint64_t Vm::RunNested(uint32_t entry, Address context) {
  const Frame frame(*this, frames_);
  return Enter(entry, {context});
}

[[gnu::flatten]] uint64_t Vm::Enter(uint32_t entry, std::initializer_list<uint64_t> arguments) {
  const Restorer callers_state(state_);
  Clear<kArgumentRegisters>(&state_.registers[1]);
  std::ranges::copy(arguments, &state_.registers[1]);
  // An exception leaves the site as it is, so that its catcher can tell where it came from.
  const uint32_t callers_site = std::exchange(site_, entry);
  const uint64_t result = Execute(entry, frames_);
  site_ = callers_site;
  return result;
}

// The function's arguments are in the registers, and `depth` frames are in use.
uint64_t Vm::Execute(uint32_t entry, int depth) {
  const Frame frame(*this, depth);
  Registers& registers = state_.registers;
  registers[0] = 0;
  Clear<kFramePointer - kArgumentRegisters - 1>(&registers[1 + kArgumentRegisters]);
  registers[kFramePointer] = AddressOf(kStackRegion) + frame.top_offset();
  state_.frame_top = stack_ + frame.top_offset();
  Action* action = &ActionAt(entry);
  do {
    action = action->handler(*this, *action);
  } while (action != nullptr);
  // The site is now the function's exit.
  if (site_ - entry >= kInstructionsPerStep)
    CountSteps(std::abs(int64_t{site_} - entry) / kInstructionsPerStep);
  return registers[0];
}

// Runs a function that BPF code has called.
[[gnu::flatten]] uint64_t Vm::ExecuteNested(uint32_t entry) {
  const Restorer callers_state(state_);
  return Execute(entry, frames_);
}

void Vm::ReclaimNow() {
  memory_.Reclaim([this](Address region) {
    timers_.ForgetRegion(region);
    collections_.ForgetRegion(region);
    for (Map* map : local_storage_maps_) map->Delete(KeyOfOwner(region));
  });
}

[[gnu::noinline]] void Vm::RefuseDeepCall() {
  throw Fault("its calls nest more than ", kMaxDepth, " deep");
}

[[gnu::noinline]] void Vm::RefuseEndlessLoop() const {
  throw Fault("an endless loop: it made more than ", budget_,
              " backward jumps and calls without returning");
}

}  // namespace plugsched::bpf
