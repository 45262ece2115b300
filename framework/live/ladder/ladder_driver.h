// Steers threads on a stock kernel: real-time priorities say who runs, and tracepoints say what
// happened. It governs every thread of its PID namespace but process 1 and its own process.
#pragma once

#include <functional>
#include <memory>
#include <set>
#include <vector>

#include "framework/live/ladder/event_feed.h"
#include "framework/live/ladder/ladder.h"
#include "framework/live/ladder/ledger.h"

namespace plugsched {

struct LadderOptions {
  std::vector<Cpu> kernel_cpus;
  Tid root = kUnknownTid;      // the one thread that there is to govern at first
  bool root_launches = false;  // then it only starts others, and stands above them
  size_t ring_bytes = size_t{1} << 20;
  std::function<bool(Tid)>
      is_about_to_exit;  // it is about to exit, though the kernel does not know it
};

class LadderDriver final : public LiveDriver {
 public:
  // The calling thread becomes real-time, on the first of the CPUs.
  static absl::StatusOr<std::unique_ptr<LadderDriver>> Create(const LadderOptions& options);

  Time Await(Time until, std::span<pollfd> others, std::vector<ThreadEvent>& events) override;
  void Assign(Cpu cpu, Tid thread, Time cause) override {
    wanted_[cpu] = thread;
    causes_[cpu] = cause;
  }
  void Commit() override;
  Duration CpuTimeOf(Tid thread) const override { return ledger_.CpuTimeOf(thread, now_); }
  Control Measures() const override;

 private:
  using Kind = ThreadEvent::Kind;

  LadderDriver(const LadderOptions& options, EventFeed feed);

  // ladder_driver.cc: what the tracepoints say.
  void Handle(const PerfRecord& record, const KernelEvent& event);
  void OnSwitch(const PerfRecord& record, const KernelEvent& event);
  void OnWakeup(const KernelEvent& event, Tid waker);
  void OnNew(const PerfRecord& record, const KernelEvent& event);
  Ledger::Party PartyOf(const PerfRecord& record, const KernelEvent& event, Tid id);
  void Identify(Tid traced, Tid id);
  Tid IdOf(Tid traced) const;

  // ladder_threads.cc: the threads' states, and looking at them directly.
  ThreadEvent& Emit(Kind kind, Tid id, Tid other = kUnknownTid);
  bool IsGoverned(Tid id, Tid process) const;
  void Adopt(Tid id, Tid parent, Cpu cpu);
  void Block(Tid id, bool uninterruptible);
  void Wake(Tid id, Tid waker = kUnknownTid);
  void Exit(Tid id);
  void DismissIfLeaving(Tid id);
  void Review(Tid id);
  void Survey();

  LadderOptions options_;
  const Tid own_process_ = getpid();
  EventFeed feed_;
  Ladder ladder_;
  Time now_ = MonotonicNow();
  Ledger ledger_;
  std::vector<EventFeed::Item> items_;
  std::vector<ThreadEvent> events_;
  std::vector<Tid> wanted_;
  std::vector<Time> causes_;

  // Tracepoints give the kernel's own ids, and everything else those of our namespace.
  absl::flat_hash_map<Tid, Tid> ids_;
  absl::flat_hash_map<Tid, Tid> wakers_;    // of those whose wake-up has begun
  absl::flat_hash_map<Tid, Tid> children_;  // that are being made, by parent

  std::set<Tid> dismissed_;

  Time next_review_{};
  Time next_survey_ = now_;
  bool out_of_step_ = false;
  int64_t lost_events_ = 0;
  int64_t resynchronisations_ = 0;
};

}  // namespace plugsched
