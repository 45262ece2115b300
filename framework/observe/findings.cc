#include "framework/observe/findings.h"

namespace plugsched {

// This is called for every event of every run, so it has a fast path. The fast path takes the four
// common kinds of event, if time has not advanced and the task may run on any CPU.
[[gnu::flatten]] void Findings::OnEvent(const Event& event, std::string_view text) {
  if (event.time != now_ || event.view->restricted != 0 || !HandleCommon(event)) {
    HandleAny(event, text);
  }
}

bool Findings::HandleCommon(const Event& event) {
  const TaskId task = event.task;
  const Time now = event.time;
  if (event.kind == EventKind::kDispatched) {
    starvation_.OnDispatched(task, now);
    migrations_.OnDispatch(event);
    history_.PutOnCpu(event);
  } else if (event.kind == EventKind::kRunnable) {
    starvation_.OnRunnable(task, now);
    history_.Enter(task, TaskHistory::State::kWaiting, now);
  } else if (event.kind == EventKind::kBlocked &&
             history_[task].state != TaskHistory::State::kThrottled) {
    starvation_.OnBlockedOrExited(task, now);
    history_.Enter(task, TaskHistory::State::kBlocked, now);
  } else if (event.kind == EventKind::kPreempted) {
    starvation_.OnPreempted(task);
    history_.Enter(task, TaskHistory::State::kWaiting, now);
  } else {
    return false;
  }
  return true;
}

[[gnu::flatten, gnu::noinline]] void Findings::HandleAny(const Event& event,
                                                         std::string_view text) {
  if (event.time != now_) AdvanceTo(event.time);
  event.kind == EventKind::kCreated ? starvation_.OnCreated() : idle_cpus_.Count(event, -1);
  if (!HandleCommon(event)) HandleRare(event, text);
  idle_cpus_.Count(event, +1);
}

[[gnu::noinline]] void Findings::HandleRare(const Event& event, std::string_view text) {
  if (event.kind == EventKind::kExited || event.kind == EventKind::kBlocked)
    starvation_.OnBlockedOrExited(event.task, event.time);
  if (event.kind == EventKind::kLockAwaited) inversions_.OnLockAwaited(event, text);
  if (event.kind == EventKind::kLockPassed) inversions_.OnLockPassed(event);
  if (event.kind == EventKind::kThrottled) starvation_.OnThrottled(event.task, event.time);
  if (event.kind == EventKind::kUnthrottled) starvation_.OnUnthrottled(event.task);
  history_.Apply(event, text);
}

void Findings::AdvanceTo(Time time) {
  migrations_.EndInstant(now_);
  starvation_.Advance(time - now_);
  idle_cpus_.Advance(now_, time);
  throttling_.Advance(now_, time);
  now_ = time;
}

void Findings::Finish(RunResult& result) {
  const Time end = result.elapsed;
  if (end != now_) AdvanceTo(end);
  NoteThrottlingInBacklog(history_, result);
  for (const std::optional<Finding>& finding :
       {starvation_.Finish(result), FindNiceInversion(history_, end), idle_cpus_.Finish(end),
        inversions_.Finish(end), migrations_.Finish(), throttling_.Finish(result)}) {
    if (finding) result.findings.push_back(*finding);
  }
}

}  // namespace plugsched
