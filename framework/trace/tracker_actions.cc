// The methods of Tracker that record what threads do. A recorded action depends only on actions
// that came earlier in the trace, so a replay cannot deadlock.
#include <algorithm>
#include <utility>

#include "framework/trace/tracker.h"

namespace plugsched {
namespace {

using Context = KernelEvent::Context;
using Kind = KernelEvent::Kind;

}  // namespace

void Tracker::AddAction(int thread, ThreadAction action) {
  Charge(thread, now_);
  action.work = std::exchange(progress_[thread].work, {});
  if (action.kind != ThreadAction::Kind::kSleep) action.time = now_;
  if (history_.threads[thread].kept) history_.threads[thread].actions.push_back(action);
}

// A trace has no event for a change of priority, so the change is placed before the work that has
// not been charged yet.
void Tracker::SetPriority(int thread, std::optional<int> priority) {
  Progress& progress = progress_[thread];
  RecordedThread& record = history_.threads[thread];
  if (!priority || progress.priority == priority) return;
  const bool first = !progress.priority || record.run == Duration(0);
  progress.priority = priority;
  if (first) {
    record.first_priority = priority;
  } else if (record.kept) {
    record.actions.push_back({.kind = ThreadAction::Kind::kPriority,
                              .number = *priority,
                              .work = std::exchange(progress.work, {}),
                              .time = progress.since});
  }
}

void Tracker::Wake(const KernelEvent& event) {
  const int thread = Find(event.task);
  if (thread == kNobody) return;
  ++history_.wakes;
  history_.has_waking = history_.has_waking || event.kind == Kind::kWaking;
  Progress& progress = progress_[thread];
  const bool begins = event.kind == Kind::kWaking;
  const Cpu target = event.target != kNoCpu ? event.target : event.cpu;
  if (progress.state == State::kRunning && progress.cpu != event.cpu && !begins &&
      !progress.early_wake)
    return;

  if (progress.state == State::kRunning ||
      (progress.state == State::kRunnable && !progress.maybe_asleep)) {
    // Either the thread is about to sleep, or this event completes a wake-up that is already
    // recorded.
    if (begins) {
      progress.early_wake = SleepEndedBy(event, thread);
    } else if (progress.early_wake) {
      if (progress.early_wake->other != kNobody) EndSleep(thread, *progress.early_wake);
      progress.early_wake.reset();
    } else if (progress.state == State::kRunnable) {
      Enter(thread, State::kRunnable, target);
      progress.woken_on_idle = cpus_[target].idle;
    }
    return;
  }
  if (progress.state == State::kUnseen && event.kind != Kind::kNew) {
    // The thread was asleep before the trace began.
    progress.since = beginning_.value_or(now_);
    history_.threads[thread].start = beginning_.value_or(now_);
  }
  if (event.kind != Kind::kNew && progress.state != State::kLost) {
    EndSleep(thread,
             !begins && progress.early_wake ? *progress.early_wake : SleepEndedBy(event, thread));
  }
  progress.maybe_asleep = false;
  Enter(thread, State::kUnseen, target);
  Enter(thread, State::kRunnable, target);
  progress.woken_on_idle = cpus_[target].idle;
  SetPriority(thread, event.task.priority);
}

ThreadAction Tracker::SleepEndedBy(const KernelEvent& event, int sleeper) {
  const int waker = event.current == kIdleTid ? kNobody : cpus_[event.cpu].thread;
  ThreadAction sleep{.context = event.context, .time = now_};
  sleep.from_other_cpu = progress_[sleeper].cpu != event.cpu;
  if (waker == kNobody || waker == sleeper || event.context == Context::kHardInterrupt) {
    if (event.context != Context::kSoftInterrupt) sleep.context = Context::kHardInterrupt;
    return sleep;
  }
  // In a kernel that has sched_waking, the header of a sched_wakeup may name an unrelated task.
  const bool unrelated = event.kind == Kind::kWakeup && history_.has_waking;
  RecordedThread& record = history_.threads[waker];
  if (unrelated || !record.kept || !history_.threads[sleeper].kept ||
      progress_[sleeper].parent_notified)
    return sleep;

  if (progress_[waker].exiting && record.parent == sleeper &&
      event.context != Context::kSoftInterrupt) {
    NotifyParent(waker);
    sleep.context = Context::kTask;
    sleep.children = progress_[sleeper].children;
  }
  sleep.other = waker;
  sleep.number = static_cast<int>(record.actions.size());
  AddAction(waker, {.kind = ThreadAction::Kind::kWake, .other = sleeper});
  return sleep;
}

void Tracker::EndSleep(int thread, ThreadAction sleep) {
  Progress& progress = progress_[thread];
  const bool slept = progress.state != State::kRunning &&
                     (progress.state != State::kRunnable || progress.maybe_asleep);
  progress.early_wake.reset();
  if (slept) sleep.slept = std::max(Duration(0), sleep.time - progress.since);
  sleep.uninterruptible = slept && progress.uninterruptible;
  if (sleep.children >= 0) {
    progress.child_unawaited = progress.child_unreaped = false;
    progress.awaits_children = true;
  }
  progress.last_sleep = static_cast<int>(history_.threads[thread].actions.size());
  AddAction(thread, sleep);
}

void Tracker::Return(int thread, const WaitOutcome& outcome) {
  std::vector<ThreadAction>& actions = history_.threads[thread].actions;
  const int index = std::exchange(progress_[thread].last_sleep, -1);
  if (index < 0 || index >= std::ssize(actions)) return;
  ThreadAction& sleep = actions[index];
  if (sleep.kind != ThreadAction::Kind::kSleep || sleep.uninterruptible) return;
  sleep.call = outcome.call;
  sleep.timed_out = outcome.timed_out;
  sleep.timeout = std::clamp(outcome.timeout.value_or(Duration(0)), Duration(0), kLongestRun);
}

// A sleeping thread gets a wake-up from the signal, so only a runnable thread needs this record.
void Tracker::Kill(const KernelEvent& event) {
  const int killer = cpus_[event.cpu].thread;
  const auto found = living_.find(event.task.tid);
  if (found == living_.end() || killer == kNobody || killer == found->second ||
      event.context == Context::kHardInterrupt || event.context == Context::kSoftInterrupt)
    return;
  const int victim = found->second;
  const Progress& progress = progress_[victim];
  if ((progress.state != State::kRunnable && progress.state != State::kRunning) ||
      progress.exiting || progress.parent_notified || !history_.threads[killer].kept ||
      !history_.threads[victim].kept)
    return;
  const auto number = static_cast<int>(history_.threads[killer].actions.size());
  AddAction(killer, {.kind = ThreadAction::Kind::kWake, .fatal = true, .other = victim});
  AddAction(victim, {.kind = ThreadAction::Kind::kKilled, .other = killer, .number = number});
}

// Waiting for a child that has already exited leaves no event. So a parent is assumed to have
// waited for such children before its next fork and before its own exit. That is how make keeps to
// its job limit.
void Tracker::Fork(const KernelEvent& event, int parent, const TracedTask& child) {
  if (child.tid == kIdleTid || (parent != kNobody && history_.threads[parent].tid == child.tid))
    return;
  if (const auto old = living_.find(child.tid); old != living_.end()) End(old->second);
  const int thread = Add(child, parent);
  Enter(thread, State::kRunnable, event.cpu);
  if (parent == kNobody || !history_.threads[parent].kept || !history_.threads[thread].kept) return;
  history_.threads[thread].parent = parent;
  Progress& progress = progress_[parent];
  ++progress.children;
  const bool waited = std::exchange(progress.child_unawaited, false) && !progress.parent_notified;
  if (waited) ++history_.assumed_joins;
  AddAction(parent, {.kind = ThreadAction::Kind::kFork,
                     .other = thread,
                     .number = waited ? progress.children : 0});
}

// When a thread other than its process's leader calls exec, it takes the leader's id.
void Tracker::Exec(const KernelEvent& event) {
  const auto old = living_.find(event.second.tid);
  if (old == living_.end() || event.second.tid == event.task.tid || event.task.tid == kIdleTid)
    return;
  const int thread = old->second;
  living_.erase(old);
  if (const auto leader = living_.find(event.task.tid); leader != living_.end()) {
    // The two threads swap ids, because the leader may still have a last switch to come.
    history_.threads[leader->second].tid = event.second.tid;
    living_[event.second.tid] = int{leader->second};
  }
  living_[event.task.tid] = thread;
  history_.threads[thread].tid = event.task.tid;
}

// Reports a thread's exit to its parent. After this the thread must not wait for any other thread,
// since its parent may be waiting for it.
void Tracker::NotifyParent(int thread) {
  Progress& progress = progress_[thread];
  if (std::exchange(progress.parent_notified, true)) return;
  progress.early_wake.reset();
  if (progress.child_unreaped)
    AddAction(thread, {.kind = ThreadAction::Kind::kJoin, .number = progress.children});
  RecordedThread& record = history_.threads[thread];
  Charge(thread, now_);
  record.run_when_reaped = record.run;
  if (record.parent == kNobody) return;
  Progress& parent = progress_[record.parent];
  --parent.children;
  // Threads, unlike processes, are often never joined.
  if (record.in_process && !parent.awaits_children) return;
  parent.child_unreaped = true;
  const bool sleeps_for_other_cause = parent.state == State::kAsleep && !parent.uninterruptible;
  if (!sleeps_for_other_cause || parent.awaits_children) parent.child_unawaited = true;
}

void Tracker::End(int thread) {
  if (progress_[thread].state == State::kRunning) LoseTrack(progress_[thread].cpu);
  Enter(thread, State::kGone, kNoCpu);
  NotifyParent(thread);
  living_.erase(history_.threads[thread].tid);
}

}  // namespace plugsched
