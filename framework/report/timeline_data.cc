#include "framework/report/timeline_data.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "framework/model/metric.h"
#include "framework/model/text.h"
#include "framework/report/explanation_report.h"
#include "framework/report/run_text.h"

namespace plugsched {
namespace {

constexpr size_t kMaxLanesOnPage = 300;  // for CPUs, and again for tasks
constexpr size_t kMaxTaskLanes = 40;
constexpr size_t kMaxNameBytesOnPage = 500'000;  // for each list of names
constexpr size_t kMaxReasonBytesOnPage = 700'000;
constexpr size_t kMaxWaitBytesOnPage = 500'000;
constexpr size_t kMaxPointsOnPage = 4000;

// The most bytes that the text can take in the page's data, where some characters are escaped.
size_t BytesOnPage(std::string_view text) {
  constexpr size_t kEscape = 6;
  return text.size() + kEscape * std::ranges::count_if(text, [](char letter) {
                         return std::string_view("<>&\"\\").find(letter) != std::string_view::npos;
                       });
}

std::string Label(const std::string& name) {
  constexpr size_t kLongest = 60;
  std::string_view rest = name;
  while (!rest.empty() && name.size() - rest.size() < kLongest) TakeCodePoint(rest);
  return Printable(name.substr(0, name.size() - rest.size())) + (rest.empty() ? "" : "...");
}

// Every run shows the same tasks: first the explained tasks, then the tasks with the worst waits,
// and then the busiest.
std::set<std::string> TasksToShow(std::span<const WatchedRun> runs, size_t most) {
  std::map<std::string, Duration> weights;
  for (const WatchedRun& run : runs) {
    for (const auto& [id, lane] : run.timeline.tasks) {
      Duration& weight = weights[run.timeline.names[IndexOf(id)]];
      for (const Timeline::TaskSlot& slot : lane.slots) weight += slot.run + slot.wait;
    }
  }
  std::vector<std::pair<std::string, Duration>> order(weights.begin(), weights.end());
  std::ranges::stable_sort(order, std::greater(), [](const auto& entry) { return entry.second; });
  std::set<std::string> shown;
  for (const WatchedRun& run : runs) {
    if (run.explanation) shown.insert(run.explanation->task);
  }
  for (size_t rank = 0; rank < most; ++rank) {
    for (const WatchedRun& run : runs) {
      if (run.explanation && rank < run.explanation->worst.size() && shown.size() < most)
        shown.insert(run.explanation->worst[rank].task);
    }
  }
  for (size_t i = 0; i < order.size() && shown.size() < most; ++i) shown.insert(order[i].first);
  return shown;
}

// Returns the group of the explained task, or the largest group if no task is explained.
Selection GroupToDescribe(const WatchedRun& run) {
  Selection chosen;
  for (const Selection& group : EachGroup(run.result)) {
    const bool is_better = run.explanation ? std::ranges::count(group.tasks, run.explanation->task,
                                                                &TaskResult::name) > 0
                                           : group.tasks.size() > chosen.tasks.size();
    if (is_better) chosen = group;
  }
  return chosen;
}

// Describes a run above its timeline. The text gives the range of waits in one group, because
// uneven waiting within a group is what leaves CPUs idle at the end of a run.
std::string Outline(const WatchedRun& run) {
  const RunResult& result = run.result;
  const char* ending = result.unfinished ? "does not finish in " : "takes ";
  if (result.cut_short) ending = "is cut short after ";
  std::string text = absl::StrCat(
      "The run ", ending, FormatRoughly(result.elapsed), ", with the CPUs ",
      FormatValue(Measure(result, Metric::kUtilisation, AllTasks(result)), Unit::kPercent),
      " busy and ", Counted(result.migrations, "migration"), ".");
  const Selection group = GroupToDescribe(run);
  if (group.tasks.size() < 2) return text;
  const auto [least, most] = std::ranges::minmax(group.tasks, {}, &TaskResult::wait);
  return absl::StrCat(text, " Of the ", group.tasks.size(), " tasks in group ",
                      Label(result.groups[least->group].name), ", the least delayed waits ",
                      FormatRoughly(least->wait), " in all for a CPU, and the most delayed ",
                      FormatRoughly(most->wait), ".");
}

// Writes one run, as the interface Run of page/types.d.ts.
class RunWriter {
 public:
  RunWriter(JsonWriter& json, const WatchedRun& run, size_t runs)
      : json_(json), run_(run), timeline_(run.timeline), runs_(runs) {}

  void Write(const std::set<std::string>& shown) {
    const RunResult& result = run_.result;
    json_.Field("name", Printable(result.Name()));
    json_.Field("scheduler", SchedulerWithSettings(result));
    json_.Field("elapsed", result.elapsed);
    json_.Field("cpuCount", result.cpus);
    json_.Field("taskCount", result.tasks.size());
    json_.Field("outline", Outline(run_));
    json_.Field("why", run_.explanation ? ExplanationSummary(*run_.explanation)
                                        : std::vector<std::string>());
    json_.Field("subject", run_.explanation ? Label(run_.explanation->task) : "");
    json_.Field("slot", timeline_.slot);
    WriteTasks(shown);
    WriteCpus();
    WriteColumn("waiting", timeline_.waiting, [&](Duration sum) { return Percent(sum); });
    WriteLatencies(timeline_.latencies);
    json_.Objects("stretches", timeline_.stretches, [&](const Timeline::Stretch& stretch) {
      json_.Field("from", stretch.from);
      json_.Field("until", stretch.until);
      WriteChanges("places", stretch.places, stretch.from);
      WriteChanges("priorities", stretch.priorities, stretch.from);
      WriteChanges("reasons", stretch.reasons, stretch.from);
    });
    WriteReasons();
    WriteWorstWaits();
    json_.Field("names", names_);
    WriteShares();
    json_.Field("weightsCount", result.knows_cgroups && !result.cgroups.empty());
  }

 private:
  // Returns a time as a percentage of a slot. Any time above 0 gives at least 1, so it is drawn.
  int64_t Percent(Duration part) const {
    return std::max<int64_t>(part > Duration(0) ? 1 : 0,
                             (part + timeline_.slot / 200) / (timeline_.slot / 100));
  }

  // Returns the task's index in the page's list of names. Once that list is too large, the names
  // that are added to it are blank.
  int64_t NumberOf(TaskId task) {
    if (task == TaskId::kNone) return -1;
    const auto [entry, added] = numbers_.try_emplace(task, std::ssize(numbers_));
    if (added) {
      const std::string label = Label(timeline_.names[IndexOf(task)]);
      name_bytes_ += BytesOnPage(label);
      names_.push_back(name_bytes_ < kMaxNameBytesOnPage / runs_ ? label : "");
    }
    return entry->second;
  }

  template <class Slot, class Reading>
  void WriteColumn(const char* key, const std::vector<Slot>& slots, Reading reading) {
    json_.Key(key).Array([&] {
      for (const Slot& slot : slots) json_.Value(reading(slot));
    });
  }

  void WriteTasks(const std::set<std::string>& shown) {
    std::map<std::string, TaskId> lanes;
    for (const auto& lane : timeline_.tasks)
      lanes[timeline_.names[IndexOf(lane.first)]] = lane.first;
    std::vector<const TaskResult*> tasks;
    for (const TaskResult& task : run_.result.tasks) {
      if (shown.contains(task.name) && lanes.contains(task.name)) tasks.push_back(&task);
    }
    json_.Objects("tasks", tasks, [&](const TaskResult* task) {
      const TaskId id = lanes[task->name];
      using Slot = Timeline::TaskSlot;
      const Timeline::TaskLane& lane = timeline_.tasks.at(id);
      json_.Field("task", NumberOf(id));
      WriteColumn("run", lane.slots, [&](const Slot& slot) { return Percent(slot.run); });
      WriteColumn("wait", lane.slots, [&](const Slot& slot) { return Percent(slot.wait); });
      WriteColumn("priority", lane.slots, [](const Slot& slot) { return slot.priority; });
      WriteLatencies(lane.latencies);
      if (task->cgroup != kRootCgroup) json_.Field("cgroup", Label(task->cgroup));
      if (task->throttled == Duration(0)) return;
      WriteColumn("throttled", lane.slots,
                  [&](const Slot& slot) { return Percent(slot.throttled); });
      json_.Field("throttleReason", Printable(lane.throttle_reason));
    });
  }

  void WriteCpus() {
    using Slot = Timeline::CpuSlot;
    json_.Key("cpus").Array([&] {
      for (size_t cpu = 0; cpu < std::min(timeline_.cpus.size(), kMaxLanesOnPage / runs_); ++cpu) {
        json_.Object([&] {
          WriteColumn("busy", timeline_.cpus[cpu],
                      [&](const Slot& slot) { return Percent(slot.busy); });
          WriteColumn("task", timeline_.cpus[cpu],
                      [&](const Slot& slot) { return NumberOf(slot.task); });
        });
      }
    });
  }

  void WriteLatencies(const std::map<int, int64_t>& latencies) {
    json_.Key("latencies").Array([&] {
      for (const auto& [step, count] : latencies) json_.Value(std::vector<int64_t>{step, count});
    });
  }

  void WriteChanges(const char* key, const std::vector<Timeline::Change>& changes, Time from) {
    Time last = from;
    json_.Key(key).Array([&] {
      for (const Timeline::Change& change : changes) {
        json_.Value(change.time - std::exchange(last, change.time));
        json_.Value(NumberOf(change.task));
        json_.Value(change.value);
      }
    });
  }

  // Once the reasons take too much room, the rest are blank.
  void WriteReasons() {
    size_t bytes = 0;
    WriteColumn("reasons", timeline_.reasons, [&](const std::string& reason) {
      const std::string text = Printable(reason);
      bytes += BytesOnPage(text);
      return bytes < kMaxReasonBytesOnPage / runs_ ? text : "";
    });
  }

  // Writes as many of the worst waits as there is room for.
  void WriteWorstWaits() {
    json_.Key("waits").Array([&] {
      if (!run_.explanation) return;
      size_t bytes = 0;
      for (const Wait& wait : run_.explanation->worst) {
        const std::vector<std::string> sentences = WaitSentences(wait, run_.explanation->scheduler);
        for (const std::string& sentence : sentences) bytes += BytesOnPage(sentence);
        if (bytes > kMaxWaitBytesOnPage / runs_) return;
        json_.Object([&] {
          json_.Field("task", Label(wait.task));
          json_.Field("start", wait.start);
          json_.Field("length", wait.length);
          json_.Field("ended", wait.ended);
          json_.Field("sentences", sentences);
        });
      }
    });
  }

  // Writes the points for the chart of CPU share against nice. If there are very many tasks, it
  // takes an even sample. Real-time and deadline tasks are left out, because nice does not affect
  // them.
  void WriteShares() {
    const std::vector<TaskResult>& tasks = run_.result.tasks;
    size_t bytes = 0;
    for (const TaskResult& task : tasks) bytes += BytesOnPage(Label(task.name));
    const size_t step =
        1 + std::max(tasks.size() * runs_ / kMaxPointsOnPage, bytes * runs_ / kMaxNameBytesOnPage);
    json_.Key("shares").Array([&] {
      for (size_t i = 0; i < tasks.size(); i += step) {
        if (tasks[i].policy.ahead_of_plugin()) continue;
        json_.Object([&] {
          json_.Field("name", Label(tasks[i].name));
          json_.Field("nice", tasks[i].nice);
          json_.Field("share", Measure(run_.result, Metric::kShare, OneTask(tasks[i])).value_or(0));
        });
      }
    });
  }

  JsonWriter& json_;
  const WatchedRun& run_;
  const Timeline& timeline_;
  size_t runs_;
  std::map<TaskId, int64_t> numbers_;
  std::vector<std::string> names_;
  size_t name_bytes_ = 0;
};

}  // namespace

void WriteTimelines(JsonWriter& json, std::span<const WatchedRun> runs) {
  const std::set<std::string> shown =
      TasksToShow(runs, std::min(kMaxTaskLanes, kMaxLanesOnPage / runs.size()));
  json.Key("runs").Array([&] {
    for (const WatchedRun& run : runs)
      json.Object([&] { RunWriter(json, run, runs.size()).Write(shown); });
  });
}

}  // namespace plugsched
