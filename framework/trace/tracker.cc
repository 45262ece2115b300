#include "framework/trace/tracker.h"

#include <algorithm>
#include <utility>

#include "framework/model/text.h"

namespace plugsched {
namespace {

using Kind = KernelEvent::Kind;
using Tenant = Crowding::Tenant;

// A longer delay is not the CPU's leaving idle, but a stall of the machine.
constexpr Duration kLongestIdleExit = std::chrono::milliseconds(1);

}  // namespace

Tracker::Tracker(const TraceOptions& options)
    : options_(options), tree_tid_(ParseInteger(options.tree)) {}

void Tracker::OnEvent(const KernelEvent& event) {
  now_ = event.time;
  if (!beginning_) beginning_ = now_;
  if (const Cpu highest = std::max(event.cpu, event.target); highest >= std::ssize(cpus_)) {
    cpus_.resize(highest + 1);
    history_.cpus_used.resize(cpus_.size());
    crowding_.SetCpus(highest + 1, now_);
  }
  history_.has_flags = history_.has_flags || event.context != KernelEvent::Context::kUnknown;
  if (event.kind == Kind::kExec) Exec(event);
  Sight(event);
  const int current = cpus_[event.cpu].thread;
  switch (event.kind) {
    case Kind::kSwitch: Switch(event); break;
    case Kind::kNew:
      if (!living_.contains(event.task.tid)) Fork(event, current, event.task);
      [[fallthrough]];
    case Kind::kWaking:
    case Kind::kWakeup: Wake(event); break;
    case Kind::kMigrate:
      if (const auto moved = living_.find(event.task.tid);
          moved != living_.end() && event.target != kNoCpu &&
          progress_[moved->second].state == State::kRunnable) {
        Enter(moved->second, State::kRunnable, event.target);
      }
      break;
    case Kind::kFork: Fork(event, current, event.second); break;
    case Kind::kExec:
      if (current != kNobody) Note(current, {.kind = ThreadAction::Kind::kExec});
      break;
    case Kind::kExit:
      history_.has_exits = true;
      if (current != kNobody) progress_[current].exiting = true;
      break;
    case Kind::kOther: break;
  }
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
  Consider(thread, task.tid == tree_tid_ || (parent != kNobody && history_.threads[parent].chosen));
  Rename(thread, task.name);
  return thread;
}

// A thread that turns out to belong to the program is kept from that moment.
void Tracker::Consider(int thread, bool belongs) {
  RecordedThread& record = history_.threads[thread];
  if (!belongs || record.chosen) return;
  const Progress& progress = progress_[thread];
  const State state = progress.state;
  Enter(thread, State::kUnseen, progress.cpu);
  if (!record.kept) {
    record = {.tid = record.tid,
              .name = record.name,
              .in_process = record.in_process,
              .first_priority = progress.priority,
              .start = now_,
              .end = now_};
    progress_[thread].work = {};
  }
  record.chosen = record.kept = true;
  Enter(thread, state, progress.cpu);
}

void Tracker::Rename(int thread, const std::string& name) {
  if (name.empty() || history_.threads[thread].name == name) return;
  history_.threads[thread].name = name;
  Consider(thread,
           options_.tree.empty()
               ? name != kOutsiderName
               : name == options_.tree ||
                     absl::StrCat(name, "-", history_.threads[thread].tid) == options_.tree);
}

// Every line shows who was on its CPU. The fields are surer of that than the header.
void Tracker::Sight(const KernelEvent& event) {
  const bool own = event.kind == Kind::kSwitch || event.kind == Kind::kFork ||
                   event.kind == Kind::kExit || event.kind == Kind::kExec;
  // Traces that are made for Perfetto put a timer's wake-up under the idle task, whoever is
  // running.
  const bool stand_in = event.kind == Kind::kWaking && event.current == kIdleTid &&
                        cpus_[event.cpu].thread != kNobody;
  if (stand_in || (!own && event.current == kUnknownTid)) return;
  const int thread = own ? Find(event.task) : Find({event.current});
  Processor& processor = cpus_[event.cpu];
  if (processor.thread != thread) {
    const bool was_known = processor.idle || processor.thread != kNobody;
    const bool lost_kept = processor.thread != kNobody && history_.threads[processor.thread].kept;
    if (lost_kept || (was_known && thread != kNobody && history_.threads[thread].kept)) {
      ++history_.breaks;
      history_.unaccounted += now_ - processor.last_sign;
    }
    if (processor.last_sign == kNever && thread != kNobody && history_.threads[thread].kept)
      history_.unseen_start += now_ - beginning_.value_or(now_);
    LoseTrack(event.cpu);
    PutOnCpu(thread, event.cpu);
  }
  processor.idle = thread == kNobody;
  processor.last_sign = now_;
  if (thread == kNobody || event.process == kUnknownTid) return;
  history_.threads[thread].in_process = event.process != history_.threads[thread].tid;
  if (history_.threads[thread].chosen || options_.tree.empty()) return;
  const auto leader = living_.find(event.process);
  Consider(thread, event.process == tree_tid_ ||
                       (leader != living_.end() && history_.threads[leader->second].chosen));
}

void Tracker::Switch(const KernelEvent& event) {
  using Left = KernelEvent::State;
  ++history_.switches;
  if (const int outgoing = cpus_[event.cpu].thread; outgoing != kNobody) {
    NotePriority(outgoing, event.task.priority);
    Progress& progress = progress_[outgoing];
    // Some forms print a parked thread as dead, and the oldest print no state.
    const bool dead = event.state == Left::kDead && (progress.exiting || !history_.has_exits);
    const bool asleep = event.state == Left::kUnknown ? event.second.tid == kIdleTid
                                                      : event.state != Left::kRunnable && !dead;
    Enter(outgoing, asleep ? State::kAsleep : State::kRunnable, event.cpu);
    progress.maybe_asleep = event.state == Left::kUnknown;
    progress.uninterruptible = event.state == Left::kUninterruptible;
    if (dead) End(outgoing);
    if (event.state == Left::kRunnable) ticks_.AddPreemption(event.cpu, now_);
  }
  const int incoming = Find(event.second);
  if (incoming != kNobody && progress_[incoming].woken_on_idle && cpus_[event.cpu].idle &&
      progress_[incoming].state == State::kRunnable && history_.threads[incoming].kept) {
    idle_exits_ += std::min(now_ - progress_[incoming].since, kLongestIdleExit);
    ++idle_exit_count_;
  }
  PutOnCpu(incoming, event.cpu);
  if (incoming != kNobody) NotePriority(incoming, event.second.priority);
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
      EndSleep(thread, progress.early_wake.value_or(ThreadAction{.woken = now_}));
    }
    progress.early_wake.reset();
    progress.maybe_asleep = progress.woken_on_idle = false;
    Enter(thread, State::kRunning, cpu);
  }
  cpus_[cpu] = {thread, thread == kNobody, now_};
}

void Tracker::OnLoss(Cpu cpu) {
  if (cpu < std::ssize(cpus_)) LoseTrack(cpu);
}

void Tracker::LoseTrack(Cpu cpu) {
  Processor& processor = cpus_[cpu];
  processor.idle = false;
  if (processor.thread == kNobody) return;
  const int thread = processor.thread;
  Charge(thread, processor.last_sign);
  progress_[thread].since = now_;
  Enter(thread, State::kLost, cpu);
}

void Tracker::Charge(int thread, Time until) {
  Progress& progress = progress_[thread];
  if (progress.state != State::kRunning || until <= progress.since) return;
  RecordedThread& record = history_.threads[thread];
  const Duration length = until - std::exchange(progress.since, until);
  progress.work += length;
  record.run += length;
  record.end = until;
  if (record.chosen) history_.cpus_used[progress.cpu] = true;

  // A majority vote, weighted by time.
  progress.home_lead += record.home == progress.cpu ? length : -length;
  if (progress.home_lead < Duration(0)) {
    record.home = progress.cpu;
    record.run_at_home = {};
    progress.home_lead = -progress.home_lead;
  }
  if (record.home == progress.cpu) record.run_at_home += length;
}

// Closes the books on a thread's present state. A move between run queues is no new wait.
void Tracker::Enter(int thread, State state, Cpu cpu) {
  Progress& progress = progress_[thread];
  RecordedThread& record = history_.threads[thread];
  const bool moving = progress.state == State::kRunnable && state == State::kRunnable;
  if (progress.state == State::kRunning) {
    Charge(thread, now_);
    cpus_[progress.cpu].thread = kNobody;
    crowding_.SetTenant(progress.cpu, Tenant::kNone, now_);
  } else if (progress.state == State::kRunnable) {
    if (state == State::kRunning) record.wait += now_ - progress.since;
    record.wait_beside_room += crowding_.RoomElsewhere(progress.cpu, now_) - progress.room_at_start;
    if (record.chosen) crowding_.AddWaiters(progress.cpu, -1, now_);
  }
  progress.state = state;
  progress.cpu = cpu;
  if (!moving) progress.since = now_;
  if (state == State::kRunnable || state == State::kRunning) record.end = now_;
  if (state == State::kRunning) {
    record.ran = true;
    cpus_[cpu].thread = thread;
    crowding_.SetTenant(cpu, record.kept ? Tenant::kKept : Tenant::kDropped, now_);
  } else if (state == State::kRunnable) {
    progress.room_at_start = crowding_.RoomElsewhere(cpu, now_);
    if (record.chosen) crowding_.AddWaiters(cpu, 1, now_);
  }
}

RecordedHistory Tracker::Finish() {
  for (int thread = 0; thread < std::ssize(progress_); ++thread) {
    Charge(thread, now_);
    RecordedThread& record = history_.threads[thread];
    const Progress& progress = progress_[thread];
    record.last_work = progress.work;
    if (record.chosen && record.parent != kNobody && progress.state != State::kGone &&
        !progress.exiting)
      ++history_.cut_off;
  }
  history_.lost_to_outsiders = crowding_.lost();
  history_.hz = ticks_.Rate();
  if (idle_exit_count_ > 0) history_.idle_exit = idle_exits_ / idle_exit_count_;
  return std::move(history_);
}

}  // namespace plugsched
