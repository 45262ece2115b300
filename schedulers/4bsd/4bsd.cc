// 4BSD, the traditional Unix scheduler, as in FreeBSD 13 and 14. A thread's priority worsens with
// its nice and its recent CPU use. Once a second, a sweep decays every thread's recorded use. All
// CPUs share one run queue, and a thread wakes at a kernel priority that beats any running hog.
//
// The integer arithmetic and the quirks are those of the original. Kernel code takes no time here.
//
// 4BSD does badly in three cases. Hogs keep migrating across all CPUs, which hurts where caches
// matter. The sweep visits every thread, which is slow with very many threads. Threads with
// restricted CPU sets wait in per-CPU queues that are never balanced.
#include <cstdint>
#include <string>

#include "plugsched/sdk.h"
#include "schedulers/4bsd/run_queues.h"
#include "schedulers/4bsd/sweep_order.h"
#include "schedulers/4bsd/thread.h"
#include "schedulers/4bsd/tunables.h"
#include "schedulers/4bsd/usage.h"
#include "schedulers/freebsd/kernel.h"

namespace plugsched::bsd {
namespace {

using freebsd::End;
using sdk::Cpu;
using sdk::kNoCpu;

enum TimerKey : uint64_t { kLoadTimer, kSweepTimer, kRoundRobinTimer };

constexpr int64_t kRoundRobinPeriod2003 = 100 * sdk::kMillisecond;

class Bsd final : public freebsd::Kernel<Thread> {
 public:
  static constexpr sdk::About kAbout{
      .name = "4bsd",
      .summary = "FreeBSD's traditional scheduler: one queue, decaying CPU usage",
      .fidelity = "Matches FreeBSD 13.0's code on one and several CPUs; 14 moves only the bands",
      .has_idle_class = true,
      .wakes_before_exit = true};
  using Kernel::Kernel;

  const char* TunableChanged(const int64_t* changed) override {
    tunables_.Reconcile(changed);
    return nullptr;
  }

  const char* Start() override {
    SetTickRate(clocks().stat_hz);
    SetTimer(kLoadTimer, LoadAverage::kSampleSeconds * sdk::kSecond);
    SetTimer(kSweepTimer, sdk::kSecond);
    if (tunables_.form_2003.enabled()) SetTimer(kRoundRobinTimer, kRoundRobinPeriod2003);
    return nullptr;
  }

  void TaskCreated(Thread& thread, Thread* parent) override {
    if (parent != nullptr) thread.usage = parent->usage;
    InheritPriority(thread, parent);
    sweep_order_.Add(thread);
  }

  void Enqueue(Thread& thread, const ps_enqueue_event& event) override {
    if (event.reason == PS_ENQUEUE_DISPLACED) {
      // Real-time threads rank below interrupts, so their preemption is usually soft.
      Requeue(thread, IsTaken(event.cpu) ? PreemptionOf(thread.priority) : PS_PICK_HARD);
      return;
    }
    if (event.reason == PS_ENQUEUE_WOKEN && !thread.waits_on_kernel_lock()) Wake(thread, event.cpu);
    if (event.waker_next == PS_WAKER_EXITS && !thread.restricted() && !IsTaken(event.cpu)) {
      // The exiting thread's CPU picks before an idle CPU can answer an interrupt.
      queues_.Insert(thread, End::kTail);
      Reschedule(event.cpu);
    } else {
      Add(thread, event.cpu);
    }
    EndWakersCall(event);
  }

  void Tick(Cpu /*cpu*/, Thread* running) override {
    if (!tunables_.wakes_idle_cpus()) {
      idle_cpus_looked_ns_ = now_ns();
      OfferGlobalWork();
    }
    if (running == nullptr) return;
    ++running->percent_cpu.recent_ticks;
    running->usage = scale_.Add(running->usage, 1);
    // A thread that has just become worse than a waiter still finishes its slice.
    if (scale_.IsAtStep(running->usage)) Refresh(*running, running->cpu());
    if (tunables_.form_2003.enabled() || --running->slice_left > 0) return;
    running->slice_left = tunables_.slice.value();
    EndSlice(*running);
  }

  void Timer(uint64_t key) override {
    switch (key) {
      case kLoadTimer: SampleLoad(); break;
      case kSweepTimer:
        sweep_due_ = true;
        AnnounceGlobal(SweeperPriority(), sweeper_cpu_);
        break;
      default: RescheduleEveryCpu();
    }
  }

  Thread* Pick(Cpu cpu, Thread* current, uint32_t reason) override {
    if (current != nullptr) Requeue(*current, reason);
    if (sweep_due_) Sweep(cpu);
    Thread* next = queues_.Choose(cpu, tunables_.runq_fuzz.value());
    if (next != nullptr) {
      queues_.Remove(*next);
      next->has_run = true;
      next->last_cpu = cpu;
      if (current != nullptr && current != next) {
        Explain(*current, "gives way to ", next->name(), " at priority ", next->priority,
                "; its own is ", current->priority, " from nice ", current->nice(), " and usage ",
                current->usage);
      }
      SwitchIn(*next, cpu);
    }
    OfferGlobalWork(cpu);
    return next;
  }

  void Dequeue(Thread& thread, const ps_dequeue_event& event) override {
    if (thread.queued()) queues_.Remove(thread);
    Suspend(thread);
    if (event.reason != PS_DEQUEUE_BLOCKED || thread.waits_on_kernel_lock()) return;
    thread.idle_seconds = 0;
    AssignSleepPriority(thread);
  }

  // A waiting parent has been woken by now, so the decays that it missed spare the child's usage.
  void TaskExited(Thread& thread, Thread* parent) override {
    if (parent != nullptr) parent->usage = scale_.Add(parent->usage, thread.usage);
  }

  void TaskReleased(Thread& thread) override { sweep_order_.Remove(thread); }
  void CpuTaken(Cpu /*cpu*/) override { OfferGlobalWork(); }

  int UsageEstimate(const Thread& thread) const override {
    return thread.state() == PS_TASK_AWAY ? -1 : freebsd::PartsPerMillion(thread.percent_cpu.value);
  }

  int64_t RoundRobinQuantum(const Thread& /*thread*/) const override {
    return tunables_.form_2003.enabled() ? kRoundRobinPeriod2003
                                         : tunables_.quantum.value() * sdk::kMicrosecond;
  }

  std::string Dump() const override {
    return sdk::Text("load average ", load_.value, "/", kFixedOne, "\n", queues_.Describe());
  }

 private:
  const freebsd::Bands& bands() const override {
    return tunables_.form_2003.enabled() ? freebsd::kBands2003 : tunables_.bands();
  }
  const freebsd::Clocks& clocks() const {
    return tunables_.form_2003.enabled() ? freebsd::kClocks2003 : freebsd::kClocks;
  }

  // ---- Priorities ----

  int TimesharePriority(const Thread& thread) const override {
    return scale_.UserPriority(bands(), thread.usage, thread.nice());
  }

  // A thread that holds a sleep priority keeps it until it has run.
  void Refresh(Thread& thread, Cpu here) {
    ComputeUserPriority(thread);
    if (bands().IsTimeshare(thread.priority)) Assign(thread, thread.user_priority(), here);
  }

  void Wake(Thread& thread, Cpu here) {
    CatchUp(thread);
    thread.slice_left = tunables_.slice.value();
    if (tunables_.IsPolling(thread)) AssignPollPriority(thread, here);
  }

  void CatchUp(Thread& thread) const {
    if (thread.idle_seconds > 1) {
      thread.usage = load_.CatchUp(thread.usage, thread.idle_seconds);
      ComputeUserPriority(thread);
    }
    thread.idle_seconds = 0;
  }

  void ChangePriority(Thread& thread, int priority, Cpu here) override {
    thread.priority = priority;
    if (!thread.queued() || thread.list == RunQueues::Queue::ListFor(priority)) return;
    queues_.Remove(thread);
    Add(thread, here);
  }

  // The original tests the old priority, and does so even for a thread that is asleep.
  void Reniced(Thread& thread, Cpu here) override {
    if (bands().IsTimeshare(thread.priority) && thread.priority < PriorityOn(here))
      Reschedule(here);
    Refresh(thread, here);
  }

  void LoanEnded(Thread& thread) override { thread.base_priority = thread.priority; }

  void AffinityChanged(Thread& thread, Cpu here) override {
    if (!thread.queued() || !thread.restricted()) return;
    if (thread.allowed().Contains(thread.private_queue)) return;
    queues_.Remove(thread);
    Add(thread, here);
  }

  // ---- Queueing, and who is told ----

  void Add(Thread& thread, Cpu here) {
    queues_.Insert(thread, End::kTail);
    const Cpu owner = thread.private_queue;
    if (owner == kNoCpu ? AnnounceGlobal(thread.priority, here) : AnnouncePrivate(thread, here)) {
      return;
    }
    const Cpu rival = owner == kNoCpu ? here : owner;
    if (sweeping_ && rival == sweeper_cpu_) return;
    Explain(thread, "priority ", thread.priority, " (nice ", thread.nice(), ", usage ",
            thread.usage, ") does not beat the ", PriorityOn(rival), " running on CPU ", rival);
  }

  // For a thread that is losing its CPU, where a pick follows in any case.
  void Requeue(Thread& thread, uint32_t reason) {
    const Cpu here = thread.cpu();
    queues_.Insert(thread, SwitchOut(thread, reason));
    if (thread.private_queue != kNoCpu && thread.private_queue != here) {
      AnnouncePrivate(thread, here);
    }
    if (IsTaken(here)) Explain(thread, "a real-time thread has taken CPU ", here);
  }

  // These three return whether a CPU will now pick. No search is made for the worst running thread.
  bool AnnounceGlobal(int priority, Cpu here) {
    if (tunables_.wakes_idle_cpus() && !IsIdle(here) && WakeFirstIdleCpu()) return true;
    return Preempt(priority, here, PreemptionOf(PriorityOn(here)));
  }

  bool AnnouncePrivate(const Thread& thread, Cpu here) {
    const Cpu owner = thread.private_queue;
    return Preempt(thread.priority, owner,
                   owner == here ? PreemptionOf(PriorityOn(here)) : PS_PICK_SOFT);
  }

  bool Preempt(int priority, Cpu cpu, ps_pick_reason how) {
    if (sweeping_ && cpu == sweeper_cpu_) return false;
    if (!IsIdle(cpu) && (IsTaken(cpu) || priority >= PriorityOn(cpu))) return false;
    Reschedule(cpu, how);
    return true;
  }

  ps_pick_reason PreemptionOf(int running_priority) const {
    const bool hard =
        tunables_.full_preemption.enabled() || running_priority >= freebsd::kBestIdleClassPriority;
    return hard ? PS_PICK_HARD : PS_PICK_SOFT;
  }

  // The original wakes every idle CPU and lets them race. Waking the lowest, which wakes the next
  // if it leaves work behind, has the same outcome at a fraction of the cost.
  bool WakeFirstIdleCpu(Cpu except = kNoCpu) {
    Cpu cpu = idle_cpus().First();
    if (cpu != kNoCpu && cpu == except) cpu = idle_cpus().FirstFrom(cpu + 1);
    if (cpu != kNoCpu) Reschedule(cpu);
    return cpu != kNoCpu;
  }

  void OfferGlobalWork(Cpu except = kNoCpu) {
    if (!queues_.has_global_work() && !sweep_due_) return;
    if (tunables_.wakes_idle_cpus() || idle_cpus_looked_ns_ == now_ns()) WakeFirstIdleCpu(except);
  }

  // ---- Periodic work ----

  void SampleLoad() {
    int64_t runnable = queues_.size();
    for (Cpu cpu = 0; cpu < cpu_count(); ++cpu) {
      runnable += cpu_info(cpu).realtime_tasks + (CurrentOn(cpu) != nullptr ? 1 : 0);
    }
    load_.Sample(runnable);
    SetTimer(kLoadTimer, now_ns() + LoadAverage::kSampleSeconds * sdk::kSecond);
  }

  int SweeperPriority() const { return bands().kernel + freebsd::kVirtualMemoryStep; }

  // The sweeper is a kernel thread that outranks every task, so the next CPU to pick runs it.
  void Sweep(Cpu cpu) {
    sweep_due_ = false;
    sweeper_cpu_ = cpu;
    sweeping_ = true;
    for (Thread& thread : sweep_order_) {
      if (thread.state() != PS_TASK_EXITED) Age(thread, cpu);
    }
    sweeping_ = false;
    const int hz = clocks().hz;
    SetTimer(kSweepTimer, sdk::TimeOfTick(TicksAt(hz) + hz, hz));
  }

  void Age(Thread& thread, Cpu here) {
    if (thread.runnable() || thread.has_run) {
      CatchUp(thread);
    } else {
      ++thread.idle_seconds;
    }
    thread.has_run = thread.running() && !thread.queued();
    thread.percent_cpu.EndSecond(clocks().stat_hz);
    if (thread.idle_seconds > 1) return;
    thread.usage = load_.Decay(thread.usage);
    Refresh(thread, here);
  }

  void RescheduleEveryCpu() {
    for (Cpu cpu = 0; cpu < cpu_count(); ++cpu) {
      if (Thread* running = CurrentOn(cpu)) EndSlice(*running);
    }
    SetTimer(kRoundRobinTimer, now_ns() + kRoundRobinPeriod2003);
  }

  Tunables tunables_{*this};
  UsageScale scale_{cpu_count()};
  LoadAverage load_;
  RunQueues queues_{cpu_count()};
  int64_t idle_cpus_looked_ns_ = -1;  // the last tick, if nobody wakes them

  SweepOrder sweep_order_;
  Cpu sweeper_cpu_ = 0;
  bool sweep_due_ = false;
  bool sweeping_ = false;
};

}  // namespace
}  // namespace plugsched::bsd

const ps_plugin* plugsched_entry() { return plugsched::sdk::TableOf<plugsched::bsd::Bsd>(); }
