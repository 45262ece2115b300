#include "framework/trace/tracker.h"

#include <algorithm>
#include <utility>

#include "framework/model/text.h"

namespace plugsched {
namespace {

using Kind = KernelEvent::Kind;
using Occupant = ContentionMeter::Occupant;

// A longer delay between a wake-up and running is a stall of the machine, not an exit from idle.
constexpr Duration kLongestIdleExit = std::chrono::milliseconds(1);

}  // namespace

Tracker::Tracker(const TraceOptions& options)
    : options_(options), trees_(options.tree), schedule_(options.with_dropped_threads) {}

void Tracker::OnHeader(const TraceNotes& notes) {
  hides_outsiders_ = notes.recorder.hides_outsiders;
  // FreeBSD's records give a switch as two halves, and do not say to which queue a thread moves.
  if (!notes.scheduler.empty()) schedule_.InferNoThrottling();
  stated_cpus_ = notes.machine.cpus;
}

void Tracker::OnEvent(const KernelEvent& event) {
  now_ = event.time;
  if (!beginning_) beginning_ = now_;
  if (const Cpu highest = std::max(event.cpu, event.target); highest >= std::ssize(cpus_)) {
    cpus_.resize(highest + 1);
    history_.cpus_used.resize(cpus_.size());
    history_.cpus_seen.resize(cpus_.size());
    CountCpus();
  }
  if (!history_.cpus_seen[event.cpu]) {
    history_.cpus_seen[event.cpu] = true;
    CountCpus();
  }
  history_.has_flags = history_.has_flags || event.context != KernelEvent::Context::kUnknown;
  if (event.kind == Kind::kExec) Exec(event);
  UpdateRunningThread(event);
  const int current = cpus_[event.cpu].thread;
  switch (event.kind) {
    case Kind::kSwitch: Switch(event); break;
    case Kind::kNew:
      if (!living_.contains(event.task.tid)) Fork(event, current, event.task);
      [[fallthrough]];
    case Kind::kWaking:
    case Kind::kWakeup:
      Wake(event);
      schedule_.SetPriority(Find(event.task), event.task.priority);
      break;
    case Kind::kMigrate:
      if (const auto moved = living_.find(event.task.tid);
          moved != living_.end() && event.target != kNoCpu &&
          progress_[moved->second].state == State::kRunnable) {
        Enter(moved->second, State::kRunnable, event.target);
      }
      break;
    case Kind::kFork: Fork(event, current, event.second); break;
    case Kind::kExec:
      if (current != kNobody) AddAction(current, {.kind = ThreadAction::Kind::kExec});
      break;
    case Kind::kExit:
      history_.has_exits = true;
      if (current != kNobody) progress_[current].exiting = true;
      break;
    case Kind::kReturn:
      if (current != kNobody) Return(current, event.wait);
      break;
    case Kind::kYield:
      if (current != kNobody) AddAction(current, {.kind = ThreadAction::Kind::kYield});
      break;
    case Kind::kKill: Kill(event); break;
    case Kind::kOther: break;
  }
}

// CPUs that are off line leave gaps among the numbers of the others.
void Tracker::CountCpus() {
  const auto numbered = static_cast<int>(cpus_.size());
  const auto seen = static_cast<int>(std::ranges::count(history_.cpus_seen, true));
  contention_.SetCpus(numbered, std::min(numbered, std::max(stated_cpus_, seen)), now_);
}

int Tracker::Find(const TracedTask& task) {
  if (task.tid == kIdleTid) return kNobody;
  const auto found = living_.find(task.tid);
  if (found == living_.end()) return Add(task, kNobody);
  Rename(found->second, task.name);
  return found->second;
}

int Tracker::Add(const TracedTask& task, int parent) {
  const int thread = static_cast<int>(progress_.size());
  living_[task.tid] = thread;
  history_.threads.push_back(
      {.tid = task.tid, .kept = options_.background.value_or(false), .start = now_, .end = now_});
  progress_.push_back({.since = now_});
  ChooseIf(thread,
           trees_.ChoosesId(task.tid) || (parent != kNobody && history_.threads[parent].chosen));
  Rename(thread, task.name);
  return thread;
}

// A thread that turns out to belong to the program is kept from that moment.
void Tracker::ChooseIf(int thread, bool belongs) {
  RecordedThread& record = history_.threads[thread];
  if (!belongs || record.chosen) return;
  const Progress& progress = progress_[thread];
  const State state = progress.state;
  const bool was_kept = record.kept;
  Account(thread, State::kUnseen, progress.cpu);
  if (!was_kept) {
    record = {.tid = record.tid,
              .name = record.name,
              .in_process = record.in_process,
              .first_priority = progress.priority,
              .start = now_,
              .end = now_};
    progress_[thread].work = {};
  }
  record.chosen = record.kept = true;
  Account(thread, state, progress.cpu);
  if (!was_kept && state != State::kUnseen) LogState(thread);
}

void Tracker::Rename(int thread, const std::string& name) {
  if (name.empty() || history_.threads[thread].name == name) return;
  history_.threads[thread].name = name;
  ChooseIf(thread, trees_.empty() ? !hides_outsiders_ || name != kOutsiderName
                                  : trees_.ChoosesName(name, history_.threads[thread].tid));
}

// Every event shows which thread was running on its CPU. If the event's fields name that thread,
// they are more reliable than its header.
void Tracker::UpdateRunningThread(const KernelEvent& event) {
  const bool own = event.kind == Kind::kSwitch || event.kind == Kind::kFork ||
                   event.kind == Kind::kExit || event.kind == Kind::kExec;
  // Traces made for Perfetto attribute a timer's wake-up to the idle task, whichever task is
  // running.
  const bool idle_is_placeholder = event.kind == Kind::kWaking && event.current == kIdleTid &&
                                   cpus_[event.cpu].thread != kNobody;
  if (idle_is_placeholder || (!own && event.current == kUnknownTid)) return;
  const int thread = own ? Find(event.task) : Find({event.current});
  CpuState& processor = cpus_[event.cpu];
  if (processor.thread != thread) {
    const bool was_known = processor.idle || processor.thread != kNobody;
    const bool lost_kept = processor.thread != kNobody && history_.threads[processor.thread].kept;
    if (lost_kept || (was_known && thread != kNobody && history_.threads[thread].kept)) {
      ++history_.breaks;
      history_.unaccounted += now_ - processor.last_seen;
    }
    if (processor.last_seen == kNever && thread != kNobody && history_.threads[thread].kept)
      history_.unseen_start += now_ - beginning_.value_or(now_);
    LoseTrack(event.cpu);
    PutOnCpu(thread, event.cpu);
  }
  if (thread == kNobody) schedule_.GoIdle(event.cpu, now_);
  processor.idle = thread == kNobody;
  processor.last_seen = now_;
  if (thread == kNobody || event.process == kUnknownTid) return;
  history_.threads[thread].in_process = event.process != history_.threads[thread].tid;
  if (trees_.empty()) return;
  const auto leader = living_.find(event.process);
  ChooseIf(thread, trees_.ChoosesId(event.process) ||
                       (leader != living_.end() && history_.threads[leader->second].chosen));
}

void Tracker::Switch(const KernelEvent& event) {
  using Left = KernelEvent::State;
  ++history_.switches;
  if (const int outgoing = cpus_[event.cpu].thread; outgoing != kNobody) {
    SetPriority(outgoing, event.task.priority);
    schedule_.SetPriority(outgoing, event.task.priority);
    Progress& progress = progress_[outgoing];
    // Some trace formats show a parked thread as dead, and the oldest formats show no state.
    const bool dead = event.state == Left::kDead && (progress.exiting || !history_.has_exits);
    const bool asleep = event.state == Left::kUnknown ? event.second.tid == kIdleTid
                                                      : event.state != Left::kRunnable && !dead;
    progress.maybe_asleep = event.state == Left::kUnknown;
    progress.uninterruptible = event.state == Left::kUninterruptible;
    Enter(outgoing, asleep ? State::kAsleep : State::kRunnable, event.cpu);
    if (dead) End(outgoing);
    if (event.state == Left::kRunnable) tick_rate_.AddPreemption(event.cpu, now_);
  }
  const int incoming = Find(event.second);
  if (incoming != kNobody && progress_[incoming].woken_on_idle && cpus_[event.cpu].idle &&
      progress_[incoming].state == State::kRunnable && history_.threads[incoming].kept) {
    idle_exits_ += std::min(now_ - progress_[incoming].since, kLongestIdleExit);
    ++idle_exit_count_;
  }
  PutOnCpu(incoming, event.cpu);
  if (incoming != kNobody) SetPriority(incoming, event.second.priority);
  schedule_.SetPriority(incoming, event.second.priority);
}

void Tracker::PutOnCpu(int thread, Cpu cpu) {
  if (thread != kNobody) {
    Progress& progress = progress_[thread];
    if (progress.state == State::kRunning) {
      if (history_.threads[thread].kept) ++history_.breaks;
      LoseTrack(progress.cpu);
    }
    if (progress.state == State::kAsleep) {
      if (!progress.early_wake && history_.threads[thread].kept) ++history_.missing_wakes;
      EndSleep(thread, progress.early_wake.value_or(ThreadAction{.time = now_}));
    }
    progress.early_wake.reset();
    progress.maybe_asleep = progress.woken_on_idle = false;
    Enter(thread, State::kRunning, cpu);
  } else {
    schedule_.GoIdle(cpu, now_);
  }
  cpus_[cpu] = {thread, thread == kNobody, now_};
}

void Tracker::OnLoss(Cpu cpu) {
  schedule_.OnLoss(cpu);
  if (cpu < std::ssize(cpus_)) LoseTrack(cpu);
}

// Handles a gap in a CPU's events. The running thread is charged only up to its last event.
void Tracker::LoseTrack(Cpu cpu) {
  CpuState& processor = cpus_[cpu];
  processor.idle = false;
  Time known_until =
      processor.last_seen != kNever ? processor.last_seen : beginning_.value_or(now_);
  if (const int thread = processor.thread; thread != kNobody) {
    Charge(thread, known_until);
    known_until = std::exchange(progress_[thread].since, now_);
    Account(thread, State::kLost, cpu);
    if (history_.threads[thread].kept)
      schedule_.Enter(thread, ScheduleChange::Kind::kLost, cpu, known_until);
  }
  schedule_.LoseTrack(cpu, known_until);
}

// Counts a running thread's CPU time up to `until`.
void Tracker::Charge(int thread, Time until) {
  Progress& progress = progress_[thread];
  if (progress.state != State::kRunning || until <= progress.since) return;
  RecordedThread& record = history_.threads[thread];
  if (record.kept) {
    if (record.stints.empty() || record.stints.back().end != progress.since)
      record.stints.push_back({progress.since});
    record.stints.back().end = until;
  }
  const Duration length = until - std::exchange(progress.since, until);
  progress.work += length;
  record.run += length;
  record.end = until;
  if (record.chosen) history_.cpus_used[progress.cpu] = true;

  // The home CPU is found by a running majority vote, weighted by time.
  progress.home_lead += record.home == progress.cpu ? length : -length;
  if (progress.home_lead < Duration(0)) {
    record.home = progress.cpu;
    record.run_at_home = {};
    progress.home_lead = -progress.home_lead;
  }
  if (record.home == progress.cpu) record.run_at_home += length;
}

void Tracker::Enter(int thread, State state, Cpu cpu) {
  Account(thread, state, cpu);
  LogState(thread);
}

// Writes the state that a thread has just entered into the kernel's own schedule.
void Tracker::LogState(int thread) {
  using enum ScheduleChange::Kind;
  const Progress& progress = progress_[thread];
  if (!history_.threads[thread].kept) {
    if (progress.state == State::kRunning) schedule_.RunDropped(thread, progress.cpu, now_);
    return;
  }
  const auto log = [&](ScheduleChange::Kind kind) {
    schedule_.Enter(thread, kind, progress.cpu, now_);
  };
  switch (progress.state) {
    case State::kUnseen: schedule_.WasAsleep(thread, now_); break;
    case State::kRunnable: log(kWait); break;
    case State::kRunning: log(kRun); break;
    case State::kAsleep: log(progress.uninterruptible ? kDiskSleep : kSleep); break;
    case State::kLost: log(kLost); break;
    case State::kGone: log(kExit); break;
  }
}

// Accounts for the time in a thread's current state, and moves the thread to a new state. A move
// between run queues does not start a new wait.
void Tracker::Account(int thread, State state, Cpu cpu) {
  Progress& progress = progress_[thread];
  RecordedThread& record = history_.threads[thread];
  const bool moving = progress.state == State::kRunnable && state == State::kRunnable;
  if (progress.state == State::kRunning) {
    Charge(thread, now_);
    cpus_[progress.cpu].thread = kNobody;
    contention_.SetOccupant(progress.cpu, Occupant::kNone, now_);
  } else if (progress.state == State::kRunnable) {
    if (state == State::kRunning) record.wait += now_ - progress.since;
    record.wait_beside_spare_cpu +=
        contention_.SpareTimeElsewhere(progress.cpu, now_) - progress.spare_at_wait_start;
    if (record.chosen) contention_.AddWaiters(progress.cpu, -1, now_);
  }
  progress.state = state;
  progress.cpu = cpu;
  if (!moving) progress.since = now_;
  if (state == State::kRunnable || state == State::kRunning) record.end = now_;
  if (state == State::kRunning) {
    record.ran = true;
    cpus_[cpu].thread = thread;
    contention_.SetOccupant(cpu, record.kept ? Occupant::kKept : Occupant::kDropped, now_);
  } else if (state == State::kRunnable) {
    progress.spare_at_wait_start = contention_.SpareTimeElsewhere(cpu, now_);
    if (record.chosen) contention_.AddWaiters(cpu, 1, now_);
  }
}

RecordedHistory Tracker::Finish() {
  for (int thread = 0; thread < std::ssize(progress_); ++thread) {
    Charge(thread, now_);
    RecordedThread& record = history_.threads[thread];
    const Progress& progress = progress_[thread];
    record.last_work = progress.work;
    record.runnable_at_end =
        progress.state == State::kRunnable || progress.state == State::kRunning;
    record.exited = progress.state == State::kGone || progress.exiting;
    if (record.chosen && record.parent != kNobody && !record.exited) ++history_.cut_off;
  }
  history_.end = now_;
  history_.unmatched_trees = trees_.Unmatched();
  history_.lost_to_dropped = contention_.lost();
  history_.hz = tick_rate_.Rate();
  if (idle_exit_count_ > 0) history_.idle_exit = idle_exits_ / idle_exit_count_;
  return std::move(history_);
}

}  // namespace plugsched
