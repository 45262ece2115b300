#include "framework/observe/findings.h"

namespace plugsched {
namespace {

using State = TaskHistory::State;

}  // namespace

// This is called for every event of every run, so it has a fast path, which calls no function. The
// fast path takes the four common kinds of event, unless a detector has something to look into.
[[gnu::flatten]] void Findings::OnEvent(const Event& event, std::string_view text) {
  // Dealing with the text first leaves the fast path two more registers.
  if (!text.empty()) [[unlikely]] {
    HandleAny(event, text);
    return;
  }
  const bool is_done = (event.time == now_ || AdvanceQuietly(event.time)) &&
                       event.view->restricted == 0 && HandleQuietly(event);
  if (!is_done) [[unlikely]]
    HandleAny(event, {});
}

bool Findings::AdvanceQuietly(Time time) {
  if (migrations_.has_moves() || idle_cpus_.MayBeWasting() || !history_.throttled().empty())
    return false;
  starvation_.Advance(time - now_);
  idle_cpus_.EndEpisode();
  now_ = time;
  return true;
}

bool Findings::HandleQuietly(const Event& event) {
  const TaskId task = event.task;
  const Time now = event.time;
  const auto is = [&](State state) { return history_[task].state == state; };
  if (event.kind == EventKind::kDispatched && is(State::kWaiting)) {
    if (StarvationDetector::HasWaitedLong(history_[task], now) || migrations_.LeavesIdleCpu(event))
      return false;
    migrations_.CountDispatch();
    history_.PutOnCpu(event);
  } else if (event.kind == EventKind::kRunnable && is(State::kBlocked)) {
    starvation_.OnRunnable(task, now);
    history_.Enter(task, State::kWaiting, now);
  } else if (event.kind == EventKind::kBlocked && is(State::kRunning)) {
    if (starvation_.WokeLongAgo(task, now)) return false;
    history_.Enter(task, State::kBlocked, now);
  } else if (event.kind == EventKind::kPreempted && is(State::kRunning)) {
    starvation_.OnPreempted(task);
    history_.Enter(task, State::kWaiting, now);
  } else {
    return false;
  }
  return true;
}

[[gnu::flatten, gnu::noinline]] void Findings::HandleAny(const Event& event,
                                                         std::string_view text) {
  if (event.time != now_) AdvanceTo(event.time);
  event.kind == EventKind::kCreated ? starvation_.OnCreated() : idle_cpus_.Count(event, -1);
  if (!HandleQuietly(event)) HandleRare(event, text);
  idle_cpus_.Count(event, +1);
}

[[gnu::noinline]] void Findings::HandleRare(const Event& event, std::string_view text) {
  if (event.kind == EventKind::kDispatched) {
    starvation_.OnDispatched(event.task, event.time);
    migrations_.OnDispatch(event);
  }
  if (event.kind == EventKind::kRunnable) starvation_.OnRunnable(event.task, event.time);
  if (event.kind == EventKind::kPreempted) starvation_.OnPreempted(event.task);
  if (event.kind == EventKind::kExited || event.kind == EventKind::kBlocked)
    starvation_.OnBlockedOrExited(event.task, event.time);
  if (event.kind == EventKind::kLockAwaited) inversions_.OnLockAwaited(event, text);
  if (event.kind == EventKind::kLockPassed) inversions_.OnLockPassed(event);
  if (event.kind == EventKind::kThrottled) starvation_.OnThrottled(event.task, event.time);
  if (event.kind == EventKind::kUnthrottled) starvation_.OnUnthrottled(event.task);
  history_.Apply(event, text);
  if (event.kind == EventKind::kReniced || event.kind == EventKind::kPolicyChanged ||
      event.kind == EventKind::kCgroupChanged)
    inversions_.OnChanged(event.task);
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
