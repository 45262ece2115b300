// Jeff Roberson's first ULE, as in January, June and November 2003. Each CPU runs threads from its
// "current" queue until that queue is empty, and then swaps it with the "next" queue. Interactive
// threads return to the current queue. Other threads go to the next queue, with a slice that
// depends on their nice.
//
// The arithmetic is that of three source snapshots, whose dates are inferred from their content.
//
// This ULE does badly in two cases. A hog whose nice is 19 or more above the lowest nice on its CPU
// gets no slice at all. Before November, threads that wake each other across CPUs can lose a tick
// at every wake-up.
#include <cstdint>
#include <string>

#include "plugsched/sdk.h"
#include "schedulers/freebsd/kernel.h"
#include "schedulers/ule2003/cpus.h"
#include "schedulers/ule2003/rules.h"
#include "schedulers/ule2003/thread.h"
#include "schedulers/ule2003/tunables.h"

namespace plugsched::ule2003 {
namespace {

enum TimerKey : uint64_t { kPushTimer, kIdleTickTimer };

class Ule2003 final : public freebsd::Kernel<Thread> {
 public:
  static constexpr sdk::About kAbout{
      .name = "ule2003",
      .summary = "The first ULE: current and next queues per CPU, slices from nice",
      .fidelity = "From three snapshots of 2003; not checked against a run of them",
      .has_idle_class = true};
  using Kernel::Kernel;

  const char* TunableChanged(const int64_t* changed) override {
    tunables_.Apply(changed);
    if (tunables_.snapshot.Is(changed)) cpus_.AdoptSnapshot();
    return nullptr;
  }

  const char* Start() override {
    if (tunables_.slice_min.value() > tunables_.slice_max.value()) {
      return "slice_min must not exceed slice_max";
    }
    SetTickRate(kStatHz);
    if (cpu_count() > 1 && tunables_.push.enabled()) SetTimer(kPushTimer, sdk::kSecond);
    return nullptr;
  }

  void TaskCreated(Thread& thread, Thread* parent) override {
    thread.home = cpus_.FirstHome(thread);
    thread.window = TickWindow(HzTicks());
    if (parent != nullptr) rules().Fork(*parent, thread);
    InheritPriority(thread, parent);
    if (parent == nullptr && january()) cpus_.GrantSlice(thread);
  }

  void Enqueue(Thread& thread, const ps_enqueue_event& event) override {
    if (event.reason == PS_ENQUEUE_DISPLACED) {
      Requeue(thread, PS_PICK_SOFT);
      ExplainWait(thread);
      WatchIdleCpus();
      return;
    }
    if (event.reason == PS_ENQUEUE_WOKEN && !thread.waits_on_kernel_lock()) Wake(thread);
    Add(thread, event.cpu);
    EndSystemCall(TaskOf(event.waker));
  }

  void Tick(Cpu cpu, Thread* running) override {
    if (running == nullptr) return;
    running->window.Count(HzTicks(), rules().WindowSeconds());
    if (january()) {
      const Thread* rival = cpus_.queue(cpu).First(Turn::kCurrent);
      if (rival != nullptr) cpus_.Challenge(*rival, cpu);
    } else if (!running->timeshare()) {
      return;
    }
    rules().ChargeTick(*running);
    if (--running->slice > 0) return;
    RecomputePriority(*running);
    cpus_.GrantSlice(*running);
    cpus_.AssignLane(*running);
    EndSlice(*running);
  }

  void Timer(uint64_t key) override {
    if (key == kPushTimer) {
      cpus_.Push();
      SetTimer(kPushTimer, now_ns() + sdk::kSecond);
    } else {
      watching_idle_cpus_ = false;
      cpus_.TickIdleCpus();
    }
    WatchIdleCpus();
  }

  Thread* Pick(Cpu cpu, Thread* current, uint32_t reason) override {
    if (current != nullptr) Requeue(*current, reason);
    Thread* next = cpus_.TakeNext(cpu);
    if (next != nullptr) SwitchIn(*next, cpu);
    if (current != nullptr && current != next) ExplainWait(*current);
    WatchIdleCpus();
    return next;
  }

  void Dequeue(Thread& thread, const ps_dequeue_event& event) override {
    cpus_.Remove(thread);
    Suspend(thread);
    if (event.reason != PS_DEQUEUE_BLOCKED || thread.waits_on_kernel_lock()) return;
    thread.slept_at = HzTicks();
    AssignSleepPriority(thread);
  }

  void TaskExited(Thread& thread, Thread* parent) override {
    if (parent != nullptr) rules().Exit(*parent, thread);
  }

  void CpuTaken(Cpu cpu) override { cpus_.MarkBusy(cpu); }

  int UsageEstimate(const Thread& thread) const override {
    if (thread.state() == PS_TASK_AWAY) return -1;
    return freebsd::PartsPerMillion(thread.window.PercentCpu(HzTicks(), rules().WindowSeconds()));
  }

  std::string Dump() const override { return cpus_.Describe(); }

 private:
  int64_t HzTicks() const { return freebsd::HzTicks<kHz>(*this); }
  bool january() const { return tunables_.Is(Snapshot::kJanuary); }
  bool november() const { return tunables_.Is(Snapshot::kNovember); }
  const Rules& rules() const { return cpus_.rules(); }
  const freebsd::Bands& bands() const override { return freebsd::kBands2003; }

  // ---- Priorities ----

  int TimesharePriority(const Thread& thread) const override {
    return rules().UserPriority(thread);
  }

  // January applies the result at once, and so throws a sleep priority away.
  void RecomputePriority(Thread& thread) {
    ComputeUserPriority(thread);
    if (january()) Assign(thread, thread.user_priority(), thread.home);
  }

  void Wake(Thread& thread) {
    rules().CreditSleep(thread, HzTicks() - thread.slept_at);
    RecomputePriority(thread);
    if (november()) cpus_.GrantSlice(thread);
  }

  // Before November a loan does not lift its holder out of the next queue.
  void ChangePriority(Thread& thread, int priority, Cpu /*here*/) override {
    thread.priority = priority;
    if (!thread.queued()) return;
    RunQueue& queue = cpus_.queue(thread.home);
    queue.Remove(thread);
    if (november()) {
      thread.lane = queue.LaneFor(thread.timeshare() ? Turn::kCurrent : rules().TurnFor(thread));
    }
    queue.Insert(thread);
  }

  void ReturnedToUserMode(Thread& thread, Cpu cpu) override {
    if (!tunables_.Is(Snapshot::kJune)) return;
    const Thread* next = cpus_.Choose(cpu);
    if (next != nullptr && next->priority < thread.priority) Reschedule(cpu);
  }

  void Reniced(Thread& thread, Cpu /*here*/) override {
    Recount(thread);
    ComputeUserPriority(thread);
    RequestReschedule(thread);
  }

  void ClassChanged(Thread& thread, Cpu here) override {
    if (thread.queued()) {
      cpus_.Remove(thread);
      Add(thread, here);
    } else {
      Recount(thread);
      cpus_.AssignLane(thread);
      RequestReschedule(thread);
    }
  }

  void Recount(Thread& thread) {
    if (!thread.runnable()) return;
    cpus_.queue(thread.home).Uncount(thread);
    cpus_.queue(thread.home).Count(thread);
  }

  // ---- Queueing, and who is told ----

  // Before November the newcomer's home is not told, and it is the waker's CPU that reschedules.
  void Add(Thread& thread, Cpu here) {
    const Cpu cpu = cpus_.Place(thread);
    cpus_.Add(thread, cpu);
    const Cpu told = november() ? cpu : here;
    if (!cpus_.Challenge(thread, told) || told != cpu) ExplainWait(thread);
    WatchIdleCpus();
  }

  [[gnu::noinline]] void Requeue(Thread& thread, uint32_t reason) {
    const Cpu here = thread.home;
    SwitchOut(thread, reason == PS_PICK_YIELD ? PS_PICK_YIELD : PS_PICK_SOFT);
    cpus_.Remove(thread);
    const Cpu cpu = cpus_.Place(thread);
    cpus_.Add(thread, cpu, true);
    if (cpu != here && november()) cpus_.Challenge(thread, cpu);
  }

  void AffinityChanged(Thread& thread, Cpu here) override {
    if (!thread.queued() || thread.MayRunOn(thread.home)) return;
    cpus_.Remove(thread);
    Add(thread, here);
  }

  // Before November an idle CPU finds work only when its clock interrupts it. A timer stands for
  // those ticks, and runs only while some thread is queued.
  void WatchIdleCpus() {
    if (november() || watching_idle_cpus_ || !cpus_.AnyQueued() || cpu_count() == 1) return;
    watching_idle_cpus_ = true;
    SetTimer(kIdleTickTimer, sdk::TimeOfTick(ticks() + 1, kStatHz));
  }

  void ExplainWait(const Thread& thread) {
    if (raw().listening != 0) SayWhyItWaits(thread);
  }

  [[gnu::cold, gnu::noinline]] void SayWhyItWaits(const Thread& thread) {
    const bool unnoticed = IsIdle(thread.home) && !IsPickPending(thread.home);
    Explain(thread, thread.timeshare() ? rules().Verdict(thread) : "idle class", "; waits in the ",
            cpus_.queue(thread.home).NameOf(thread.lane), " queue of CPU ", thread.home,
            " at priority ", thread.priority, " with a slice of ", thread.slice,
            unnoticed ? "; that CPU is idle, but will not look until its next tick" : "");
  }

  Tunables tunables_{*this};
  Cpus cpus_{*this, tunables_};
  bool watching_idle_cpus_ = false;
};

}  // namespace
}  // namespace plugsched::ule2003

const ps_plugin* plugsched_entry() {
  return plugsched::sdk::TableOf<plugsched::ule2003::Ule2003>();
}
