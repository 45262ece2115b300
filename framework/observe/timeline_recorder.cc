#include "framework/observe/timeline_recorder.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace plugsched {
namespace {

using State = TaskHistory::State;

constexpr int64_t kMaxSlots = 1000;
constexpr size_t kMaxFollowed = 400;
constexpr size_t kMaxCpuLanes = 64;
constexpr size_t kMaxChangesOnPage = 300'000;

int PlaceOf(const TaskHistory& task) {
  if (task.state == State::kRunning) return task.cpu;
  return task.state == State::kWaiting ? Timeline::kWaiting : Timeline::kAway;
}

int LatencyStep(Duration latency) {
  if (latency <= Duration(0)) return 0;
  return std::max(1, static_cast<int>(std::ceil(Timeline::kLatencyStepsPerDoubling *
                                                std::log2(latency.count()))));
}

void Vote(Timeline::CpuSlot& slot, TaskId task, Duration weight) {
  slot.lead += slot.task == task ? weight : -weight;
  if (slot.lead < Duration(0)) slot = {slot.busy, task, -slot.lead};
}

template <class Slot>
Slot& Grown(std::vector<Slot>& slots, size_t index) {
  if (index >= slots.size()) slots.resize(index + 1);
  return slots[index];
}

template <class Slot, class Merge>
void Halve(std::vector<Slot>& slots, Merge merge) {
  for (size_t i = 0; i < slots.size(); ++i) {
    if (i % 2 == 0) {
      slots[i / 2] = slots[i];
    } else {
      merge(slots[i / 2], slots[i]);
    }
  }
  slots.resize((slots.size() + 1) / 2);
}

}  // namespace

TimelineOptions TimelineOptionsFor(const RunResult& result, size_t runs, Time of_interest) {
  constexpr int64_t kChangesPerSwitch = 3;
  TimelineOptions options{.max_changes = kMaxChangesOnPage / runs};
  std::vector<const TaskResult*> tasks;
  tasks.reserve(result.tasks.size());
  for (const TaskResult& task : result.tasks) tasks.push_back(&task);
  std::ranges::stable_sort(tasks, std::greater(),
                           [](const TaskResult* task) { return task->run + task->wait; });
  tasks.resize(std::min(tasks.size(), kMaxFollowed));
  for (const TaskResult* task : tasks) options.followed.insert(task->name);

  const double part = static_cast<double>(options.max_changes) /
                      static_cast<double>(1 + kChangesPerSwitch * result.switches);
  if (part >= 1) return options;
  const auto stretch = std::chrono::duration_cast<Duration>(result.elapsed * part);
  options.exact_from = std::clamp(of_interest - stretch / 4, Time(0), result.elapsed - stretch);
  return options;
}

TimelineRecorder::TimelineRecorder(const Topology& topology, TimelineOptions options)
    : options_(std::move(options)), history_(topology) {
  if (options_.max_changes == 0) options_.max_changes = kMaxChangesOnPage;
  timeline_.slot = std::chrono::microseconds(1);
  timeline_.cpus.resize(std::min(topology.size(), kMaxCpuLanes));
  timeline_.exact_from = options_.exact_from;
  timeline_.exact_until = kNever;
  exact_ = options_.exact_from == Time(0);
}

void TimelineRecorder::OnEvent(const Event& event, std::string_view /*text*/) {
  const int index = IndexOf(event.task);
  if (event.kind == EventKind::kExplained) return;
  if (event.kind == EventKind::kCreated) {
    const std::string& name = timeline_.names.emplace_back(event.view->name);
    counted_until_.push_back(event.time);
    woken_.push_back(false);
    if (options_.followed.empty() ? timeline_.tasks.size() < kMaxFollowed
                                  : options_.followed.contains(name)) {
      timeline_.tasks[event.task] = {};
    }
  } else {
    AddToSlots(event.task, event.time);
    const TaskHistory& task = history_[event.task];
    if (event.kind == EventKind::kRunnable) woken_[index] = task.has_run;
    if (event.kind == EventKind::kDispatched && woken_[index]) {
      woken_[index] = false;
      const int step = LatencyStep(event.time + Duration(event.value) - task.since);
      ++timeline_.latencies[step];
      if (const auto lane = timeline_.tasks.find(event.task); lane != timeline_.tasks.end())
        ++lane->second.latencies[step];
    }
  }
  const int before =
      event.kind == EventKind::kCreated ? Timeline::kAway : PlaceOf(history_[event.task]);
  history_.Apply(event);
  priorities_.Note(event);
  if (const int place = PlaceOf(history_[event.task]); place != before)
    AddChange(timeline_.places, {event.time, event.task, place});
}

void TimelineRecorder::OnPause(Time from, Time until, Inspector& inspector) {
  priorities_.Poll(history_, from, inspector, [&](TaskId task, int priority) {
    if (timeline_.tasks.contains(task)) AddChange(timeline_.priorities, {from, task, priority});
  });
  // Bring the lanes up to date at each slot boundary, so that a slot gets the priority that the
  // task had during that slot.
  WidenSlots(until);
  if (from / timeline_.slot != until / timeline_.slot) {
    for (const auto& lane : timeline_.tasks) AddToSlots(lane.first, until);
  }
  if (from < options_.exact_from && until >= options_.exact_from) BeginExact();
}

void TimelineRecorder::BeginExact() {
  exact_ = true;
  for (int index = 0; index < std::ssize(counted_until_); ++index) {
    const auto task = static_cast<TaskId>(index);
    if (PlaceOf(history_[task]) != Timeline::kAway)
      AddChange(timeline_.places, {options_.exact_from, task, PlaceOf(history_[task])});
    if (timeline_.tasks.contains(task))
      AddChange(timeline_.priorities, {options_.exact_from, task, priorities_.Of(task)});
  }
}

void TimelineRecorder::AddChange(std::vector<Timeline::Change>& changes, Timeline::Change change) {
  if (!exact_) return;
  changes.push_back(change);
  if (timeline_.places.size() + timeline_.priorities.size() < options_.max_changes) return;
  exact_ = false;
  timeline_.exact_until = change.time;
}

// Adds the time that the task has spent in its present state to the slots.
void TimelineRecorder::AddToSlots(TaskId id, Time until) {
  const TaskHistory& task = history_[id];
  Time from = std::exchange(counted_until_[IndexOf(id)], until);
  if (PlaceOf(task) == Timeline::kAway) return;
  WidenSlots(until);
  const auto lane = timeline_.tasks.find(id);
  const bool running = task.state == State::kRunning;
  while (from < until) {
    const int64_t slot = from / timeline_.slot;
    const Duration part = std::min(until, (slot + 1) * timeline_.slot) - from;
    from += part;
    if (!running) Grown(timeline_.waiting, slot) += part;
    if (running && task.cpu < std::ssize(timeline_.cpus)) {
      Timeline::CpuSlot& own = Grown(timeline_.cpus[task.cpu], slot);
      own.busy += part;
      Vote(own, id, part);
    }
    if (lane == timeline_.tasks.end()) continue;
    Timeline::TaskSlot& own = Grown(lane->second.slots, slot);
    (running ? own.run : own.wait) += part;
    own.priority = priorities_.Of(id);
  }
}

void TimelineRecorder::WidenSlots(Time until) {
  for (; until > kMaxSlots * timeline_.slot; timeline_.slot *= 2) {
    Halve(timeline_.waiting, [](Duration& first, Duration second) { first += second; });
    for (auto& cpu : timeline_.cpus) {
      Halve(cpu, [](Timeline::CpuSlot& first, const Timeline::CpuSlot& second) {
        first.busy += second.busy;
        Vote(first, second.task, second.lead);
        if (first.task == TaskId::kNone) first.task = second.task;
      });
    }
    for (auto& lane : timeline_.tasks) {
      Halve(lane.second.slots, [](Timeline::TaskSlot& first, const Timeline::TaskSlot& second) {
        if (second.run + second.wait > Duration(0))
          first = {first.run + second.run, first.wait + second.wait, second.priority};
      });
    }
  }
}

Timeline TimelineRecorder::Finish(Time end) {
  for (int index = 0; index < std::ssize(counted_until_); ++index)
    AddToSlots(static_cast<TaskId>(index), end);
  timeline_.exact_until = std::min(timeline_.exact_until, end);
  return std::move(timeline_);
}

}  // namespace plugsched
