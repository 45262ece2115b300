#include "framework/trace/event_sequence.h"

#include <algorithm>
#include <utility>

namespace plugsched {
namespace {

// The CPUs' clocks may differ a little, so events this far out of order do not count as damage.
constexpr Duration kClockSkew = std::chrono::milliseconds(1);

// A thread may set its name to "", but the rest of the importer takes that for "not known yet".
void NameIfNameless(TracedTask& task) {
  if (task.name.empty() && task.tid != kIdleTid) task.name = "unnamed";
}

}  // namespace

// Each event is held back until the next event arrives, whose time shows whether the held event's
// time is plausible.
bool EventSequence::Add(KernelEvent& event) {
  if (!std::exchange(has_events_, true)) listener_.on_header(notes_);
  if (holding_ && held_.time > event.time + kClockSkew && event.time + kClockSkew >= latest_) {
    ++notes_.misplaced_events;
    held_.time = event.time;
  }
  DeliverHeldEvent();
  if (event.time - std::min(earliest_, event.time) > kLongestRun) return false;
  std::swap(held_, event);
  if (held_.kind == KernelEvent::Kind::kSwitch) NameIfNameless(held_.second);
  holding_ = true;
  return true;
}

void EventSequence::AddLoss(Cpu cpu) {
  DeliverHeldEvent();
  listener_.on_loss(cpu);
}

void EventSequence::Finish() {
  DeliverHeldEvent();
  coverage_.Conclude(latest_ - std::min(earliest_, latest_), notes_);
}

void EventSequence::DeliverHeldEvent() {
  if (!std::exchange(holding_, false)) return;
  if (held_.time + kClockSkew < latest_) ++notes_.misplaced_events;
  latest_ = held_.time = std::max(held_.time, latest_);
  earliest_ = std::min(earliest_, latest_);
  coverage_.Add(held_);
  listener_.on_event(held_);
}

}  // namespace plugsched
