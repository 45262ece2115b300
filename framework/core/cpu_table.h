// What each CPU is running, and whether it needs ticks or a pick.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "framework/core/account.h"
#include "framework/core/task_table.h"
#include "framework/model/machine.h"

namespace plugsched {

// The core's record of one CPU. Its size is a power of two, so that finding it takes one shift.
struct alignas(128) CpuState {
  ps_cpu view{};            // what the plugin sees
  Task* current = nullptr;  // the running task, whatever its class
  CpuAccount account;
  bool ticks_when_idle = false;

  // The task that last left this CPU, if it was still runnable, and when it left. If the task
  // returns in the same instant, that does not count as a context switch.
  TaskId paused = TaskId::kNone;
  Time paused_at{};

  // The CPU's word in the first of the CpuTable's sets, and its bit in that word.
  uint64_t* word = nullptr;
  uint64_t bit = 0;
};

// Owns the CPUs' records. It also keeps sets of CPUs by state, so that the core need not scan them.
class CpuTable {
 public:
  // The topology must have at most kMaxCpus.
  explicit CpuTable(const Topology& topology)
      : size_(static_cast<int>(topology.size())), cpus_(size_) {
    for (Cpu cpu = 0; cpu < size(); ++cpu) {
      const CpuPlace& place = topology[cpu];
      CpuState& state = cpus_[cpu];
      state.view = {sizeof(ps_cpu), cpu, place.core, place.cache, place.node, place.capacity};
      state.word = &words_[cpu / 64];
      state.bit = uint64_t{1} << (cpu % 64);
      for (const Set set : {kAll, kVacant, kIdle}) Assign(set, state, true);
      views_.push_back(&state.view);
    }
  }
  CpuTable(const CpuTable&) = delete;
  CpuTable& operator=(const CpuTable&) = delete;

  int size() const { return size_; }
  CpuState& operator[](Cpu cpu) { return cpus_[cpu]; }
  const CpuState& operator[](Cpu cpu) const { return cpus_[cpu]; }
  const ps_cpu* const* views() const { return views_.data(); }

  CpuSpan all() const { return SpanOf(kAll); }
  CpuSpan vacant() const { return SpanOf(kVacant); }  // running nothing at all
  CpuSpan idle() const { return SpanOf(kIdle); }  // running no task of the plugin's, and not taken
  CpuSpan ticking() const { return SpanOf(kTicking); }
  CpuSpan picking() const { return SpanOf(kPicking); }

  static void SetCurrent(CpuState& state, Task* task) {
    state.current = task;
    const bool plugins = task != nullptr && task->task_class == TaskClass::kPlugin;
    state.view.current = plugins ? &task->view : nullptr;
    Assign(kVacant, state, task == nullptr);
    Reclassify(state, !plugins && state.view.taken == 0);
  }

  void SetTaken(Cpu cpu, bool taken) {
    CpuState& state = cpus_[cpu];
    state.view.taken = taken ? 1 : 0;
    TakePick(state);
    Reclassify(state, state.view.current == nullptr && !taken);
  }

  void SetTicksWhenIdle(Cpu cpu, bool enabled) {
    CpuState& state = cpus_[cpu];
    state.ticks_when_idle = enabled;
    Assign(kTicking, state, enabled || (state.word[kIdle] & state.bit) == 0);
  }

  void RequestPick(Cpu cpu, uint32_t reason) {
    CpuState& state = cpus_[cpu];
    if (state.view.taken != 0) return;
    state.view.pending_pick = std::max(state.view.pending_pick, reason);
    Assign(kPicking, state, true);
  }

  // Clears the CPU's request for a pick, and returns the request's reason.
  static uint32_t TakePick(CpuState& state) {
    Assign(kPicking, state, false);
    return std::exchange(state.view.pending_pick, 0);
  }

 private:
  // Where each set begins in words_. Every switch updates several sets, and fixed offsets let all
  // of them use the one word and bit that the CPU's record holds.
  static constexpr int kWordsInSet = kMaxCpus / 64;
  enum Set : uint16_t {
    kAll = 0,
    kVacant = kWordsInSet,
    kIdle = 2 * kWordsInSet,
    kTicking = 3 * kWordsInSet,
    kPicking = 4 * kWordsInSet
  };

  CpuSpan SpanOf(Set set) const { return CpuSpan({size_, &words_[set]}); }

  static void Assign(Set set, const CpuState& state, bool member) {
    member ? state.word[set] |= state.bit : state.word[set] &= ~state.bit;
  }

  // A CPU that ticks when idle is in the ticking set already.
  static void Reclassify(const CpuState& state, bool idle) {
    Assign(kIdle, state, idle);
    if (!state.ticks_when_idle) Assign(kTicking, state, !idle);
  }

  int size_;
  std::vector<CpuState> cpus_;
  std::vector<const ps_cpu*> views_;
  std::array<uint64_t, kPicking + kWordsInSet> words_{};
};

}  // namespace plugsched
