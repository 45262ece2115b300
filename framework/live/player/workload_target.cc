#include "framework/live/player/workload_target.h"

#include <algorithm>
#include <numeric>

namespace plugsched {

void WorkloadTarget::AddObservers(std::vector<Observer*>& observers) {
  requests_ = std::make_unique<RequestLedger>(workload_, observers);
  if (!workload_.measure_task_responses) return;
  task_responses_ = std::make_unique<TaskResponses>(workload_.warmup, observers);
  observers.push_back(task_responses_.get());
}

TaskId WorkloadTarget::AddTask(Core& core, const ThreadEvent& creation, TaskId parent) {
  const int number = static_cast<int>(
      std::clamp<int64_t>(ParseInteger(creation.properties.name).value_or(0), 0, kMaxTasks - 1));
  const TaskSlot& slot = state_[slots_.emplace_back(number)];
  const TaskSpec& spec = workload_.tasks[slot.spec];
  NewTask task{spec.NameOf(slot.ordinal), groups_[slot.spec], spec.kind, parent};
  resolver_.SetUp({slot.spec, slot.ordinal}, task);
  return tasks_[number] = core.AddTask(std::move(task));
}

bool WorkloadTarget::HandleInput(Core& core) {
  PlayerMessage message;
  if (read(descriptor(), &message, sizeof(message)) != sizeof(message)) return true;
  if (message.kind == PlayerMessage::Kind::kWarmedUp) {
    core.ForgetWakeLatencies();
    return true;
  }
  if (message.kind == PlayerMessage::Kind::kRequestEvents) {
    ReadRequestEvents(duration());
    return true;
  }
  ending_ = message.kind;
  if (message.kind != PlayerMessage::Kind::kStep) return false;
  const auto sender = tasks_.find(message.slot);
  if (sender == tasks_.end() || !core.IsLiving(sender->second)) return true;
  switch (message.step->action) {
    case Action::kYield: core.Yield(sender->second); break;
    case Action::kExec: core.Exec(sender->second); break;
    default: Change(core, sender->second, *message.step);
  }
  return true;
}

void WorkloadTarget::Change(Core& core, TaskId changer, const Step& step) const {
  const auto change = [&](TaskId task) {
    resolver_.Change(step.object, {SlotOf(task).spec, SlotOf(task).ordinal}, core, task, changer);
  };
  if (step.second_object == kNoObject) change(changer);
  for (int index = 0; step.second_object != kNoObject && index < std::ssize(slots_); ++index) {
    const auto task = static_cast<TaskId>(index);
    if (core.IsLiving(task) && SlotOf(task).spec == step.second_object) change(task);
  }
}

// The player goes on until it is killed, so it may have written events from after the end.
void WorkloadTarget::ReadRequestEvents(Time end) {
  RequestEventRing& ring = *state_.request_events;
  for (const int64_t written = ring.written; ring.read < written; ++ring.read) {
    const RequestEvent& event = ring.events[ring.read % RequestEventRing::kSize];
    if (event.time >= end) break;
    requests_->Apply(event);
  }
}

void WorkloadTarget::Report(RunResult& result) {
  DescribeWorkload(workload_, result);
  for (const std::string& warning : resolver_.warnings()) result.warnings.push_back(warning);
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
    // The last task reports the end of the run just before it exits, so its exit is not seen.
    const bool done = slot.loops == workload_.tasks[slot.spec].repeat;
    if (done && !task.end) task.end = result.elapsed;
    in_order.emplace(std::pair(slot.spec, slot.ordinal), task);
  }
  result.tasks.clear();
  for (const auto& entry : in_order) result.tasks.push_back(entry.second);

  const bool timed_out = ending_ == PlayerMessage::Kind::kStep && result.elapsed >= duration();
  result.cut_short = ending_ != PlayerMessage::Kind::kEnd && !timed_out;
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
  }
  ReadRequestEvents(result.elapsed);
  requests_->Finish(result);
  if (task_responses_) task_responses_->Finish(result);
}

}  // namespace plugsched
