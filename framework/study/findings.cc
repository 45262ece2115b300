#include "framework/study/findings.h"

namespace plugsched {

void Findings::OnEvent(const Event& event, std::string_view text) {
  if (event.time != now_) AdvanceTo(event.time);
  starvation_.OnEvent(event);
  if (event.kind == EventKind::kDispatched) migrations_.OnDispatch(event);
  if (event.kind == EventKind::kLockAwaited) inversions_.OnLockAwaited(event, text);
  if (event.kind == EventKind::kLockPassed) inversions_.OnLockPassed(event);

  if (event.kind != EventKind::kCreated) idle_cpus_.Count(event, -1);
  history_.Apply(event);
  idle_cpus_.Count(event, +1);
}

void Findings::AdvanceTo(Time time) {
  migrations_.EndInstant(now_);
  starvation_.Pass(time - now_);
  idle_cpus_.Pass(now_, time);
  now_ = time;
}

void Findings::Finish(RunResult& result) {
  const Time end = result.elapsed;
  if (end != now_) AdvanceTo(end);
  for (const std::optional<Finding>& finding :
       {starvation_.Finish(end), FindNiceInversion(history_, end), idle_cpus_.Finish(end),
        inversions_.Finish(end), migrations_.Finish()}) {
    if (finding) result.findings.push_back(*finding);
  }
}

}  // namespace plugsched
