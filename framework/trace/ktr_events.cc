// FreeBSD writes one record when a thread leaves a CPU and another when the next thread gets it.
// Each becomes a switch of its own, to or from the idle task, because other CPUs may wake or run
// the first thread in between.
//
// No event has a priority. FreeBSD's priorities change with CPU use, sleeps and lending, and their
// bands differ between releases, so they show neither a nice value nor a policy.
#include "framework/trace/ktr_events.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "framework/model/text.h"

namespace plugsched {
namespace {

// DTrace puts the process's name and a slash before the thread's name.
bool IsIdleThreadName(std::string_view name) {
  return name.starts_with("idle: cpu") || name.starts_with("idle/idle");
}

bool IsInterruptThreadName(std::string_view name) {
  constexpr std::array<std::string_view, 3> kStarts{"intr/", "clock/", "clock ("};
  const bool numbered = (name.starts_with("irq") || name.starts_with("swi")) &&
                        name.find_first_not_of("0123456789", 3) == name.find(':') &&
                        name.find(':') != std::string_view::npos;
  return numbered || std::ranges::any_of(
                         kStarts, [&](std::string_view start) { return name.starts_with(start); });
}

// The state of one call of TranslateKtrRecords.
class KtrTranslation {
 public:
  KtrTranslation(const std::vector<KtrRecord>& records, const NameTable& names,
                 EventSequence& events)
      : records_(records), names_(names), events_(events), next_on_cpu_(records.size()) {}

  void Run() {
    LookAhead();
    for (size_t index = 0; index < records_.size(); ++index) {
      record_ = &records_[index];
      next_ = next_on_cpu_[index];
      Translate();
    }
    if (assumed_forks_ == 0) return;
    events_.notes().caveats.push_back(
        {"assumed_forks", assumed_forks_,
         Counted(assumed_forks_, "thread") + " assumed to be forked when first queued"});
  }

 private:
  using Cause = KtrRecord::Cause;
  using Context = KernelEvent::Context;
  using Kind = KernelEvent::Kind;
  using Record = KtrRecord::Kind;
  using State = KernelEvent::State;

  struct Thread {
    enum class Phase : uint8_t { kUnseen, kRunning, kRunnable, kAsleep, kDead };

    NameTable::Id name = NameTable::kNoName;
    Phase phase = Phase::kUnseen;
    Cause cause = Cause::kUnknown;  // of its last sleep, until it runs again
    bool idle = false;
    bool serves_interrupts = false;
    bool exits = false;  // at some time in the trace
    bool exiting = false;
  };
  using Phase = Thread::Phase;

  void LookAhead() {
    absl::flat_hash_map<Cpu, const KtrRecord*> later;
    for (size_t index = records_.size(); index-- > 0;) {
      const KtrRecord& record = records_[index];
      next_on_cpu_[index] = later[record.cpu];
      if (record.kind <= Record::kExit) later[record.cpu] = &record;
      Thread& thread = threads_[record.tid];
      const std::string& name = names_[record.name];
      thread.idle = thread.idle || record.kind == Record::kIdle || IsIdleThreadName(name);
      thread.serves_interrupts = thread.serves_interrupts || record.cause == Cause::kInterrupt ||
                                 IsInterruptThreadName(name);
      thread.exits = thread.exits || record.kind == Record::kExit;
    }
  }

  void Translate() {
    Thread& thread = threads_[record_->tid];
    thread.name = record_->name;
    if (thread.idle && record_->kind != Record::kRunning) {
      Emit(Kind::kOther, kUnknownTid);  // It shows that the CPU is on line.
      return;
    }
    switch (record_->kind) {
      case Record::kRunning: Arrive(thread); break;
      case Record::kYielding:
        if (!IsNext(Record::kRunning, record_->tid)) Leave(record_->tid, State::kRunnable);
        break;
      case Record::kSleep:
        thread.cause = record_->cause;
        Leave(record_->tid, thread.cause == Cause::kLock || thread.cause == Cause::kDisk
                                ? State::kUninterruptible
                                : State::kAsleep);
        break;
      case Record::kExit:
        BeginExit(record_->tid);
        if (next_ == nullptr) Leave(record_->tid, State::kDead);
        break;
      case Record::kQueued: Queue(thread); break;
      case Record::kDequeued:
        if (thread.phase == Phase::kUnseen) thread.phase = Phase::kRunnable;
        break;
      case Record::kIdle:
      case Record::kStatTick: Emit(Kind::kOther, kUnknownTid); break;
    }
  }

  bool IsNext(Record kind, Tid tid) const {
    return next_ != nullptr && next_->kind == kind && next_->tid == tid;
  }

  void Arrive(Thread& thread) {
    const Tid tid = thread.idle ? kIdleTid : record_->tid;
    const Tid previous = running_[record_->cpu];
    if (previous == tid && !thread.idle) return;  // The thread follows itself.
    // An exiting thread has no record for its last switch.
    if (previous != kIdleTid && threads_.at(previous).exiting) Leave(previous, State::kDead);
    running_[record_->cpu] = tid;
    if (thread.idle) {
      Emit(Kind::kOther, kIdleTid);
      return;
    }
    thread.phase = Phase::kRunning;
    EmitSwitch(kIdleTid, State::kRunnable, tid);
    const Cause cause = std::exchange(thread.cause, Cause::kUnknown);
    // Any other wait may have had a timeout, and the trace does not say whether that ended it.
    if (cause != Cause::kTimer && cause != Cause::kPipe && cause != Cause::kChild) return;
    event_.wait.call =
        cause == Cause::kTimer ? WaitOutcome::Call::kSleep : WaitOutcome::Call::kWait;
    Emit(Kind::kReturn, tid);
  }

  void Leave(Tid tid, State state) {
    Thread& thread = threads_.at(tid);
    thread.phase = state == State::kRunnable ? Phase::kRunnable : Phase::kAsleep;
    EmitSwitch(tid, state, kIdleTid);
    running_[record_->cpu] = kIdleTid;
    if (state != State::kDead) return;
    thread.phase = Phase::kDead;
    thread.exiting = false;
  }

  void BeginExit(Tid tid) {
    if (std::exchange(threads_.at(tid).exiting, true)) return;
    running_[record_->cpu] = tid;
    event_.task = TaskOf(tid);
    Emit(Kind::kExit, tid);
  }

  // A thread is also queued when it is preempted or moved, and those are not wake-ups.
  void Queue(Thread& thread) {
    if (thread.phase == Phase::kRunnable || record_->linked == record_->tid) return;
    const auto found = threads_.find(record_->linked);
    const bool by_interrupt =
        found != threads_.end() && (found->second.idle || found->second.serves_interrupts);
    const bool by_thread = found != threads_.end() && !by_interrupt;
    // No record marks a fork. A thread that first appears here and later exits was probably born
    // here, and so was one whose id belonged to a thread that has ended.
    const bool born = thread.phase == Phase::kDead ||
                      (thread.phase == Phase::kUnseen && thread.exits && by_thread);
    if (born) ++assumed_forks_;
    // A process wakes its parent just before its exit is recorded.
    if (thread.cause == Cause::kChild && by_thread && IsNext(Record::kExit, record_->linked))
      BeginExit(record_->linked);
    if (thread.phase != Phase::kRunning) thread.phase = Phase::kRunnable;
    event_.task = TaskOf(record_->tid);
    event_.context = by_interrupt ? Context::kHardInterrupt : ContextOfWakeup(thread.cause);
    Emit(born ? Kind::kNew : Kind::kWaking, by_thread ? record_->linked : kUnknownTid);
  }

  // The thread on the CPU is only a bystander if a timer or a device ends the sleep.
  static Context ContextOfWakeup(Cause cause) {
    if (cause == Cause::kUnknown) return Context::kUnknown;
    return cause == Cause::kPipe || cause == Cause::kChild || cause == Cause::kLock
               ? Context::kTask
               : Context::kHardInterrupt;
  }

  TracedTask TaskOf(Tid tid) const {
    return {tid, tid == kIdleTid ? "" : names_[threads_.at(tid).name]};
  }

  void EmitSwitch(Tid from, State state, Tid to) {
    event_.task = TaskOf(from);
    event_.second = TaskOf(to);
    event_.state = state;
    Emit(Kind::kSwitch, from);
  }

  void Emit(Kind kind, Tid current) {
    event_.kind = kind;
    event_.current = current;
    event_.time = Time(record_->time);
    event_.cpu = record_->cpu;
    if (!events_.Add(event_)) ++events_.notes().misplaced_events;
    event_ = {};
  }

  const std::vector<KtrRecord>& records_;
  const NameTable& names_;
  EventSequence& events_;
  // For each record, the next on its CPU in which a thread arrives, leaves or exits; or null.
  std::vector<const KtrRecord*> next_on_cpu_;
  absl::flat_hash_map<Tid, Thread> threads_;  // LookAhead adds them all, so references stay valid
  absl::flat_hash_map<Cpu, Tid> running_;     // kIdleTid where no thread is known to run
  const KtrRecord* record_ = nullptr;
  const KtrRecord* next_ = nullptr;
  KernelEvent event_;
  int64_t assumed_forks_ = 0;
};

}  // namespace

void TranslateKtrRecords(const std::vector<KtrRecord>& records, const NameTable& names,
                         EventSequence& events) {
  KtrTranslation(records, names, events).Run();
}

}  // namespace plugsched
