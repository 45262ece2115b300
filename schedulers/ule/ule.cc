// ULE, Jeff Roberson's scheduler and FreeBSD's default, as in releases 13 and 14. Each CPU has its
// own run queues. A thread that sleeps much more than it runs is interactive and runs first. The
// other threads take turns in a calendar queue, the "ring", where a better priority means a shorter
// wait. A thread is placed on a CPU when it wakes. Idle CPUs steal threads, and a balancer moves
// threads about once a second.
//
// The integer arithmetic and the quirks are those of the original. Kernel code takes no time here.
//
// ULE does badly in three cases. Nice has little effect: a hog at +20 still gets nearly half a CPU.
// With slightly more hogs than CPUs, the hogs get uneven shares. Many interactive threads together
// can starve the other threads.
#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

#include "plugsched/sdk.h"
#include "schedulers/freebsd/kernel.h"
#include "schedulers/ule/balancer.h"
#include "schedulers/ule/cpus.h"
#include "schedulers/ule/formulas.h"
#include "schedulers/ule/placement.h"
#include "schedulers/ule/stealer.h"
#include "schedulers/ule/thread.h"
#include "schedulers/ule/tunables.h"

namespace plugsched::ule {
namespace {

class Ule final : public freebsd::Kernel<Thread> {
 public:
  static constexpr sdk::About kAbout{
      .name = "ule",
      .summary = "FreeBSD's default: per-CPU queues, interactive threads first",
      .fidelity = "Matches FreeBSD 13.0's code on one and several CPUs; 14 is from snapshots",
      .has_idle_class = true,
      .wakes_before_exit = true};
  using Kernel::Kernel;

  const char* TunableChanged(const int64_t* changed) override {
    tunables_.Apply(changed);
    return nullptr;
  }

  const char* Start() override {
    SetTickRate(freebsd::kClocks.stat_hz);
    balancer_.Start();
    return nullptr;
  }

  void TaskCreated(Thread& thread, Thread* parent) override {
    const int64_t now = HzTicks();
    const bool forked = parent != nullptr && thread.kind() != PS_KIND_THREAD;
    cpus_.loads().NotePolicy(thread.policy());
    thread.home = thread.cpu();
    thread.window = {.first = now, .last = now};
    if (parent != nullptr) {
      parent->window.Advance(now, parent->running());
      thread.window = parent->window;
      thread.history = parent->history;
    }
    if (forked) thread.history.ShrinkTowards(kHistoryLimitAtFork);
    // The first turn is of the minimum length. A thread with no parent is treated as if the CPU's
    // load had included one.
    const int others = cpus_.Load(thread.home) - (parent != nullptr ? 1 : 0);
    thread.slice_used = tunables_.SliceLength(others) - tunables_.min_slice;
    InheritPriority(thread, parent);
    if (forked) Charge(*parent, kHistoryPerStatTick);
  }

  void TaskChanged(Thread& thread, const ps_change_event& event) override {
    cpus_.loads().NotePolicy(thread.policy());
    Kernel::TaskChanged(thread, event);
  }

  void Enqueue(Thread& thread, const ps_enqueue_event& event) override {
    if (event.reason == PS_ENQUEUE_DISPLACED) {
      const bool hard =
          !IsTaken(event.cpu) || tunables_.PreemptsHard(bands().realtime, thread.priority);
      Requeue(thread, hard ? PS_PICK_HARD : PS_PICK_SOFT);
      ExplainWait(thread);
      return;
    }
    const int64_t now = HzTicks();
    const bool woken = event.reason == PS_ENQUEUE_WOKEN;
    if (woken && !thread.waits_on_kernel_lock()) Wake(thread, event.cpu, now);
    const bool by_interrupt = woken && event.waker == nullptr;
    Add(thread, event.cpu, by_interrupt ? Occasion::kWokenByInterrupt : Occasion::kAdded, now);
    if (by_interrupt) stealer_.AfterInterrupt(event.cpu);
    EndWakersCall(event);
  }

  void Tick(Cpu cpu, Thread* running) override {
    balancer_.Tick();
    if (running != nullptr) ChargeTick(*running);
    stealer_.Tick(cpu, running);
  }

  Thread* Pick(Cpu cpu, Thread* current, uint32_t reason) override {
    if (current != nullptr) Requeue(*current, reason);
    const bool follows_exit = reason == PS_PICK_EXITED && cpus_.queue(cpu).size() > 0;
    stealer_.BeforePick(cpu, reason);
    Thread* next = cpus_.TakeNext(cpu);
    if (next == nullptr) return nullptr;
    // An exit bypasses the ordinary switch, so the next thread's wait will count as CPU use. A
    // stolen thread is spared, because it arrives by a switch from the idle thread.
    if (!follows_exit) next->window.Advance(HzTicks(), false);
    SwitchIn(*next, cpu);
    if (current != nullptr && current != next && current->home == cpu) ExplainWait(*current);
    return next;
  }

  void Dequeue(Thread& thread, const ps_dequeue_event& event) override {
    const int64_t now = HzTicks();
    if (event.was_running != 0) NoteDeparture(thread, now);
    cpus_.Remove(thread);
    Suspend(thread);
    if (event.reason == PS_DEQUEUE_BLOCKED && !thread.waits_on_kernel_lock()) Sleep(thread, now);
  }

  // A waiting parent has been placed by now, while the child still counted on its CPU. Sleep is not
  // handed back, which is how make and its later children come to be batch.
  void TaskExited(Thread& thread, Thread* parent) override {
    if (parent != nullptr) Charge(*parent, thread.history.run);
  }

  void CpuTaken(Cpu cpu) override { cpus_.RecomputeBest(cpu, bands().realtime); }
  void CpuReturned(Cpu cpu) override { cpus_.RecomputeBest(cpu, freebsd::kIdleThreadPriority); }

  int UsageEstimate(const Thread& thread) const override {
    if (thread.state() == PS_TASK_AWAY) return -1;
    UsageWindow window = thread.window;
    window.Advance(HzTicks(), thread.running());
    return freebsd::PartsPerMillion(window.PercentCpu());
  }

  int64_t RoundRobinQuantum(const Thread& thread) const override {
    const int64_t slice = std::max<int64_t>(1, SliceLengthOn(thread.cpu()));
    return sdk::TimeOfTick(slice, freebsd::kClocks.stat_hz);
  }

  std::string Dump() const override { return cpus_.Describe(); }

 private:
  int64_t HzTicks() const { return freebsd::HzTicks<kHz>(*this); }
  int64_t SliceLengthOn(Cpu cpu) const { return tunables_.SliceLength(cpus_.Load(cpu) - 1); }
  const freebsd::Bands& bands() const override { return tunables_.bands(); }

  // ---- History and priority ----

  int TimesharePriority(const Thread& thread) const override {
    return tunables_.scale.UserPriority(thread.history, thread.window, thread.nice());
  }

  void Charge(Thread& thread, int64_t run) const {
    Extend(thread.history, {.run = run});
    ComputeUserPriority(thread);
  }

  void ChargeTick(Thread& running) {
    running.window.Advance(HzTicks(), true);
    if (running.timeshare()) Charge(running, kHistoryPerStatTick);
    if (++running.slice_used < SliceLengthOn(running.cpu())) return;
    running.slice_used = 0;
    EndSlice(running);
  }

  // As in the original, a boost of 1 is taken for a priority when the call names none.
  void Sleep(Thread& thread, int64_t now) {
    thread.slept_at = now;
    const auto boost = static_cast<int>(tunables_.static_boost.value());
    if (boost == 1 && freebsd::SleepPriority(bands(), thread.sleep_kind())) {
      AssignSleepPriority(thread);
    } else if (boost != 0 && thread.timeshare() && thread.priority > boost) {
      Assign(thread, boost, thread.cpu());
    }
  }

  void Wake(Thread& thread, Cpu here, int64_t now) {
    if (now != thread.slept_at) {
      Extend(thread.history, {.sleep = (now - thread.slept_at) * kHistoryUnitsPerHzTick});
      thread.window.Advance(now, false);
    }
    thread.slice_used = 0;
    if (tunables_.IsPolling(thread)) AssignPollPriority(thread, here);
  }

  // A queued thread that worsens keeps its place, and a running one keeps its CPU.
  [[gnu::noinline]] void ChangePriority(Thread& thread, int priority, Cpu here) override {
    if (thread.queued() && priority < thread.priority) {
      cpus_.Remove(thread);
      thread.priority = priority;
      Add(thread, here, Occasion::kAdded, HzTicks(), Arrival::kImproved);
      return;
    }
    const int old_priority = std::exchange(thread.priority, priority);
    if (!thread.running()) return;
    if (priority < cpus_.Best(thread.home)) {
      cpus_.SetBest(thread.home, priority);
    } else if (old_priority == cpus_.Best(thread.home)) {
      cpus_.RecomputeBest(thread.home, priority);
    }
  }

  void ReturnedToUserMode(Thread& thread, Cpu cpu) override {
    cpus_.RecomputeBest(cpu, thread.priority);
  }

  void Reniced(Thread& thread, Cpu here) override {
    ComputeUserPriority(thread);
    Assign(thread, thread.own_priority, here);
  }

  // ---- Queueing ----

  // The thread is placed by the priority that it slept at, not by the one computed here.
  void Add(Thread& thread, Cpu here, Occasion occasion, int64_t now,
           Arrival arrival = Arrival::kOrdinary) {
    ComputeUserPriority(thread);
    const Cpu cpu = ChooseCpu(cpus_, thread, here, occasion, now);
    const int old_best = cpus_.Add(thread, cpu, arrival);
    if (!cpus_.Announce(thread, old_best, here) || old_best <= thread.priority) ExplainWait(thread);
  }

  // For a thread that loses its CPU but stays runnable. It moves only if it has been told to.
  [[gnu::noinline]] void Requeue(Thread& thread, uint32_t reason) {
    const Cpu here = thread.home;
    const bool moves = thread.chooses_again || !thread.MayRunOn(here);
    const Arrival arrival =
        SwitchOut(thread, reason) == freebsd::End::kHead ? Arrival::kPreempted : Arrival::kOrdinary;
    NoteDeparture(thread, HzTicks());
    const Cpu cpu =
        moves ? ChooseCpu(cpus_, thread, here, Occasion::kSwitchingOut, HzTicks()) : here;
    if (cpu == here) {
      cpus_.Insert(thread, arrival);
      return;
    }
    cpus_.Remove(thread);
    if (!cpus_.Announce(thread, cpus_.Add(thread, cpu, arrival), here)) ExplainWait(thread);
  }

  static void NoteDeparture(Thread& thread, int64_t now) {
    thread.window.Advance(now, true);
    thread.left_at = now;
    if (std::exchange(thread.chooses_again, false)) thread.left_at.reset();
  }

  // Widening a CPU set moves nobody, though an idle CPU may then steal the thread.
  void AffinityChanged(Thread& thread, Cpu here) override {
    if (!thread.queued()) return;
    cpus_.ExtendReach(thread);
    if (thread.MayRunOn(thread.home)) return;
    cpus_.Remove(thread);
    Add(thread, here, Occasion::kAdded, HzTicks());
  }

  void ExplainWait(const Thread& thread) const {
    if (raw().listening != 0) SayWhyItWaits(thread);
  }

  [[gnu::cold, gnu::noinline]] void SayWhyItWaits(const Thread& thread) const {
    const int score = tunables_.scale.ScoreWithNice(thread.history, thread.nice());
    const int64_t threshold = tunables_.interact.value();
    const std::string verdict =
        thread.timeshare() ? sdk::Text(score < threshold ? "" : "not ", "interactive: score ",
                                       score, ", threshold ", threshold)
                           : "idle class";
    Explain(thread, verdict, "; waits at priority ", thread.priority,
            thread.lane == Lane::kRing ? " in the ring of CPU " : " on CPU ", thread.home,
            ", whose load is ", cpus_.Load(thread.home),
            IsTaken(thread.home) ? ", behind a real-time thread" : "");
  }

  Tunables tunables_{*this};
  Cpus cpus_{*this, tunables_};
  Stealer stealer_{cpus_};
  Balancer balancer_{cpus_};
};

}  // namespace
}  // namespace plugsched::ule

const ps_plugin* plugsched_entry() { return plugsched::sdk::TableOf<plugsched::ule::Ule>(); }
