#include "framework/live/player/player_report.h"

#include <algorithm>
#include <map>

namespace plugsched {

void PlayerReport::AddObservers(std::vector<Observer*>& observers) {
  requests_ = std::make_unique<RequestLedger>(workload_, observers);
  if (!workload_.measure_task_responses) return;
  task_responses_ = std::make_unique<TaskResponses>(workload_.warmup, observers);
  observers.push_back(task_responses_.get());
}

std::optional<PlayerMessage> PlayerReport::Receive() {
  PlayerMessage message;
  if (read(*state_.messages.reader, &message, sizeof(message)) != sizeof(message))
    return std::nullopt;
  if (message.kind == PlayerMessage::Kind::kRequestEvents) {
    ReadRequestEvents(workload_.duration.value_or(kLongestRun));
  } else if (message.kind != PlayerMessage::Kind::kStep &&
             message.kind != PlayerMessage::Kind::kWarmedUp) {
    ending_ = message.kind;
  }
  return message;
}

// The player goes on until it is killed, so it may have written events from after the end.
void PlayerReport::ReadRequestEvents(Time end) {
  RequestEventRing& ring = *state_.request_events;
  for (const int64_t written = ring.written; ring.read < written; ++ring.read) {
    const RequestEvent& event = ring.events[ring.read % RequestEventRing::kSize];
    if (event.time >= end) break;
    requests_->Apply(event);
  }
}

void PlayerReport::NoteEnding(RunResult& result) const {
  if (ending_ == PlayerMessage::Kind::kEnd ||
      result.elapsed >= workload_.duration.value_or(kLongestRun))
    return;
  result.cut_short = true;
  if (ending_ == PlayerMessage::Kind::kDeadlock) {
    result.findings.push_back({"deadlock", result.elapsed, {}, "every task is blocked"});
  } else if (ending_ == PlayerMessage::Kind::kTooManyThreads) {
    result.warnings.push_back(absl::StrCat(
        "the run was cut short because it needs more threads than the system allows, or more than "
        "the limit of ",
        kMaxLiveThreads));
  } else if (ending_ == PlayerMessage::Kind::kTooManyRequests) {
    result.warnings.emplace_back(
        "the run was cut short because it has too many requests to follow");
  } else if (ending_ == PlayerMessage::Kind::kTooManySwitches) {
    result.warnings.emplace_back(
        "the run was cut short because it has too many context switches to record");
  }
}

void PlayerReport::Finish(RunResult& result) {
  const std::vector<std::string> host_warnings = std::move(result.warnings);
  DescribeWorkload(workload_, result);
  result.warnings.insert(result.warnings.end(), host_warnings.begin(), host_warnings.end());
  result.groups.resize(std::ranges::max(groups_) + 1);
  for (size_t spec = 0; spec < groups_.size(); ++spec)
    result.groups[groups_[spec]].name = workload_.tasks[spec].GroupName();

  std::multimap<std::pair<int, int>, TaskResult> in_order;
  for (size_t id = 0; id < slots_.size(); ++id) {
    const TaskSlot& slot = state_[slots_[id]];
    TaskResult& task = result.tasks[id];
    task.loops = slot.loops;
    task.periods = slot.periods;
    task.missed_periods = slot.missed_periods;
    // The last task reports the end of the run just before it exits, so its exit may not be seen.
    const bool done = slot.loops == workload_.tasks[slot.spec].repeat;
    if (done && !task.end) task.end = result.elapsed;
    in_order.emplace(std::pair(slot.spec, slot.ordinal), task);
  }
  result.tasks.clear();
  for (const auto& entry : in_order) result.tasks.push_back(entry.second);

  NoteEnding(result);
  ReadRequestEvents(result.elapsed);
  requests_->Finish(result);
  if (task_responses_) task_responses_->Finish(result);
}

}  // namespace plugsched
