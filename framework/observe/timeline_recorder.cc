#include "framework/observe/timeline_recorder.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace plugsched {
namespace {

using State = TaskHistory::State;
using Stretch = Timeline::Stretch;

constexpr int64_t kMaxSlots = 1000;
constexpr size_t kMaxFollowed = 400;
constexpr size_t kMaxCpuLanes = 64;
constexpr size_t kMaxChangesOnPage = 250'000;
constexpr size_t kMaxStretches = 10;
constexpr size_t kReasonBytesPerChange = 2;

int PlaceOf(const TaskHistory& task) {
  if (task.state == State::kRunning) return task.cpu;
  if (task.state == State::kThrottled) return Timeline::kThrottled;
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

TimelineOptions TimelineOptionsFor(const RunResult& result, size_t runs,
                                   std::vector<Time> of_interest) {
  constexpr int64_t kChangesPerSwitch = 4;
  TimelineOptions options{.with_reasons = true};
  std::vector<const TaskResult*> tasks;
  tasks.reserve(result.tasks.size());
  for (const TaskResult& task : result.tasks) tasks.push_back(&task);
  std::ranges::stable_sort(tasks, std::greater(),
                           [](const TaskResult* task) { return task->run + task->wait; });
  tasks.resize(std::min(tasks.size(), kMaxFollowed));
  for (const TaskResult* task : tasks) options.followed.insert(task->name);

  of_interest.resize(std::clamp<size_t>(of_interest.size(), 1, kMaxStretches));
  const size_t max_changes = kMaxChangesOnPage / runs;
  const size_t quarter_share = max_changes / of_interest.size() / 4;
  const int64_t expected = 1 + kChangesPerSwitch * result.switches;
  const bool fits = std::cmp_less_equal(expected, max_changes);
  // The number of changes is only an estimate, so a part of each share is held back until the time
  // of interest itself.
  for (const Time time : of_interest) {
    if (fits) {
      options.allowances[Time(0)] += 3 * quarter_share;
      options.allowances[time] += quarter_share;
      continue;
    }
    const auto lead_in = std::chrono::duration_cast<Duration>(
        result.elapsed * (static_cast<double>(quarter_share) / static_cast<double>(expected)));
    options.allowances[std::max(Time(0), time - lead_in)] += quarter_share;
    options.allowances[time] += 3 * quarter_share;
  }
  return options;
}

TimelineRecorder::TimelineRecorder(const Topology& topology, TimelineOptions options)
    : options_(std::move(options)), history_(topology) {
  if (options_.allowances.empty()) options_.allowances[Time(0)] = kMaxChangesOnPage;
  timeline_.slot = std::chrono::microseconds(1);
  timeline_.cpus.resize(std::min(topology.size(), kMaxCpuLanes));
  TakeAllowances(Time(0));
}

void TimelineRecorder::OnEvent(const Event& event, std::string_view text) {
  FinishSwitches(event.time);
  if (event.kind == EventKind::kCreated) {
    const std::string& name = timeline_.names.emplace_back(event.view->name);
    tasks_.push_back({.counted_until = event.time});
    if (options_.followed.empty() ? timeline_.tasks.size() < kMaxFollowed
                                  : options_.followed.contains(name)) {
      timeline_.tasks[event.task] = {};
    }
  }
  TaskState& task = tasks_[IndexOf(event.task)];
  const bool followed = timeline_.tasks.contains(event.task);
  if (followed) to_explain_.insert(event.task);
  switch (event.kind) {
    case EventKind::kExplained:
      if (followed) task.reason = text;
      return;
    case EventKind::kDispatched:
    case EventKind::kResumed: {
      Event arrival = event;
      arrival.time += Duration(event.value);
      task.switching = true;
      switches_.emplace(arrival.time, arrival);
      FinishSwitches(event.time);
      return;
    }
    case EventKind::kThrottled:
      if (followed) timeline_.tasks[event.task].throttle_reason = text;
      break;
    case EventKind::kBlocked: task.reason.clear(); [[fallthrough]];
    case EventKind::kPreempted:
    case EventKind::kExited:
      if (std::exchange(task.switching, false))
        std::erase_if(switches_, [&](const auto& held) { return held.second.task == event.task; });
      break;
    default: break;
  }
  Apply(event, text);
}

void TimelineRecorder::Apply(const Event& event, std::string_view text) {
  int before = Timeline::kAway;
  if (event.kind != EventKind::kCreated) {
    AddToSlots(event.task, event.time);
    before = PlaceOf(history_[event.task]);
  }
  if (event.kind == EventKind::kRunnable)
    tasks_[IndexOf(event.task)].woken_at = history_[event.task].has_run ? event.time : kNever;
  if (event.kind == EventKind::kDispatched || event.kind == EventKind::kResumed ||
      event.kind == EventKind::kExited) {
    CountLatency(event.task, event.time);
  }
  history_.Apply(event, text);
  priorities_.Note(event);
  if (const int place = PlaceOf(history_[event.task]); place != before)
    AddChange(&Stretch::places, {event.time, event.task, place});
}

void TimelineRecorder::FinishSwitches(Time now) {
  while (!switches_.empty() && switches_.begin()->first <= now) {
    const Event arrival = switches_.extract(switches_.begin()).mapped();
    tasks_[IndexOf(arrival.task)].switching = false;
    Apply(arrival);
  }
}

void TimelineRecorder::CountLatency(TaskId task, Time now) {
  const Time woken_at = std::exchange(tasks_[IndexOf(task)].woken_at, kNever);
  const int place = PlaceOf(history_[task]);
  if (woken_at == kNever || (place != Timeline::kWaiting && place != Timeline::kThrottled)) return;
  const int step = LatencyStep(now - woken_at);
  ++timeline_.latencies[step];
  if (const auto lane = timeline_.tasks.find(task); lane != timeline_.tasks.end())
    ++lane->second.latencies[step];
}

void TimelineRecorder::OnPause(Time from, Time until, Inspector& inspector) {
  FinishSwitches(from);
  for (const TaskId task : std::exchange(to_explain_, {})) AddReason(task, from);
  while (from < until) {
    const Time next = switches_.empty() ? until : std::min(until, switches_.begin()->first);
    Advance(from, next, inspector);
    FinishSwitches(next);
    from = next;
  }
}

void TimelineRecorder::Advance(Time from, Time until, Inspector& inspector) {
  priorities_.Poll(history_, from, inspector, [&](TaskId task, int priority) {
    if (timeline_.tasks.contains(task)) AddChange(&Stretch::priorities, {from, task, priority});
  });
  // Bring the lanes up to date at each slot boundary, so that a slot gets the priority that the
  // task had during that slot.
  WidenSlots(until);
  if (from / timeline_.slot != until / timeline_.slot) {
    for (const auto& lane : timeline_.tasks) AddToSlots(lane.first, until);
  }
  TakeAllowances(until);
}

void TimelineRecorder::TakeAllowances(Time until) {
  std::map<Time, size_t>& allowances = options_.allowances;
  while (!allowances.empty() && allowances.begin()->first <= until) {
    const auto [time, changes] = *allowances.begin();
    allowances.erase(allowances.begin());
    const bool was_exact = changes_left_ > 0;
    changes_left_ += changes;
    reason_bytes_left_ += kReasonBytesPerChange * changes;
    if (!was_exact && changes > 0) BeginStretch(time);
  }
}

void TimelineRecorder::BeginStretch(Time from) {
  timeline_.stretches.push_back({.from = from});
  for (int index = 0; index < std::ssize(tasks_); ++index) {
    const auto task = static_cast<TaskId>(index);
    if (PlaceOf(history_[task]) != Timeline::kAway)
      AddChange(&Stretch::places, {from, task, PlaceOf(history_[task])});
    if (!timeline_.tasks.contains(task) || history_[task].state == State::kGone) continue;
    AddChange(&Stretch::priorities, {from, task, priorities_.Of(task)});
    AddReason(task, from);
  }
}

// Notes why the task is throttled or, if it is on a run queue, what the plugin last said about it.
void TimelineRecorder::AddReason(TaskId id, Time now) {
  const TaskState& task = tasks_[IndexOf(id)];
  const bool is_queued = history_[id].state == State::kWaiting && !task.switching;
  const bool is_throttled = history_[id].state == State::kThrottled;
  const std::string& reason = is_throttled ? history_[id].throttle_reason : task.reason;
  if (changes_left_ == 0 || (!is_queued && !is_throttled) || reason.empty()) return;
  if (!reason_indexes_.contains(reason) && reason.size() <= reason_bytes_left_) {
    reason_bytes_left_ -= reason.size();
    reason_indexes_[reason] = static_cast<int>(timeline_.reasons.size());
    timeline_.reasons.push_back(reason);
  }
  const auto known = reason_indexes_.find(reason);
  AddChange(&Stretch::reasons,
            {now, id, known == reason_indexes_.end() ? Timeline::kUnknownReason : known->second});
}

void TimelineRecorder::AddChange(std::vector<Timeline::Change> Stretch::* list,
                                 Timeline::Change change) {
  if (changes_left_ == 0) return;
  Stretch& stretch = timeline_.stretches.back();
  (stretch.*list).push_back(change);
  if (--changes_left_ == 0) stretch.until = change.time;
}

// Adds the time that the task has spent in its present state to the slots.
void TimelineRecorder::AddToSlots(TaskId id, Time until) {
  const TaskHistory& task = history_[id];
  Time from = std::exchange(tasks_[IndexOf(id)].counted_until, until);
  if (PlaceOf(task) == Timeline::kAway) return;
  WidenSlots(until);
  const auto lane = timeline_.tasks.find(id);
  const bool running = task.state == State::kRunning;
  while (from < until) {
    const int64_t slot = from / timeline_.slot;
    const Duration part = std::min(until, (slot + 1) * timeline_.slot) - from;
    from += part;
    if (task.state == State::kWaiting) Grown(timeline_.waiting, slot) += part;
    if (running && task.cpu < std::ssize(timeline_.cpus)) {
      Timeline::CpuSlot& own = Grown(timeline_.cpus[task.cpu], slot);
      own.busy += part;
      Vote(own, id, part);
    }
    if (lane == timeline_.tasks.end()) continue;
    Timeline::TaskSlot& own = Grown(lane->second.slots, slot);
    (running ? own.run : own.wait) += part;
    if (task.state == State::kThrottled) own.throttled += part;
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
          first = {first.run + second.run, first.wait + second.wait, second.priority,
                   first.throttled + second.throttled};
      });
    }
  }
}

Timeline TimelineRecorder::Finish(Time end) {
  FinishSwitches(end);
  for (int index = 0; index < std::ssize(tasks_); ++index) {
    const auto task = static_cast<TaskId>(index);
    AddToSlots(task, end);
    if (tasks_[index].woken_at < end) CountLatency(task, end);
  }
  for (Stretch& stretch : timeline_.stretches) stretch.until = std::min(stretch.until, end);
  std::erase_if(timeline_.stretches,
                [](const Stretch& stretch) { return stretch.until <= stretch.from; });
  return std::move(timeline_);
}

}  // namespace plugsched
