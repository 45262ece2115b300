#include "framework/study/busy_tasks.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <span>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace plugsched {
namespace {

// With fewer samples than this, a 99th percentile is just the maximum.
constexpr int64_t kFewestWakeUps = 100;
// With fewer than this, it rests on so few waits that two real runs can differ severalfold.
constexpr int64_t kSteadyWakeUps = 500;

// A task is busy if it is runnable for this part of the run, or has this part of all CPU time.
constexpr int kBusyPart = 20;

// Over a shorter time, a task's share depends on the luck of which CPU it was put on.
constexpr Duration kShortestHog = std::chrono::milliseconds(500);

// One task, in the recording and in the replay.
struct TaskPair {
  const RecordedRun::Thread* thread;
  const TaskResult* recorded;
  const TaskResult* replayed;
};

using TaskPairs = std::span<const TaskPair>;
using PairsByPriority = std::map<int, std::vector<TaskPair>>;

// Gives the name under which each group is judged. Many pools number their threads, so if several
// names differ only in their numbers, they share a name such as "worker-*".
std::vector<std::string> PoolsOf(const std::vector<GroupResult>& groups) {
  constexpr int kSmallestPool = 4;
  std::vector<std::string> pools;
  absl::flat_hash_map<std::string, int> sizes;
  for (const GroupResult& group : groups) {
    std::string& pattern = pools.emplace_back();
    for (const char letter : group.name) {
      if (!absl::ascii_isdigit(letter)) {
        pattern += letter;
      } else if (!pattern.ends_with('*')) {
        pattern += '*';
      }
    }
    ++sizes[pattern];
  }
  for (size_t i = 0; i < pools.size(); ++i) {
    if (sizes[pools[i]] < kSmallestPool) pools[i] = groups[i].name;
  }
  return pools;
}

// Adds up some tasks in one of the two runs.
class FigureSum {
 public:
  // A wait that the end of the trace cuts off has no work after it, so no replay has that wait.
  void Add(const TaskResult& task, Time start, Time end) {
    figures_.run += task.run;
    figures_.wait += task.wait - task.unfinished_wait;
    first_ = std::min(first_, start);
    last_ = std::max(last_, end);
    if (task.wake_latency.count > 0) latencies_.push_back(task.wake_latency);
  }

  void TakeLatencyOf(const GroupResult& group) { latencies_ = {group.wake_latency}; }

  Duration life() const { return last_ - first_; }
  bool wakes_often() const { return std::ranges::any_of(latencies_, HasManySamples); }
  bool has_steady_p99() const {
    return std::ranges::any_of(
        latencies_, [](const LatencySummary& latency) { return latency.count >= kSteadyWakeUps; });
  }

  TaskFigures Figures() const {
    const double share =
        life() > Duration(0) ? std::chrono::duration<double>(figures_.run) / life() : 0;
    return {figures_.run, figures_.wait, share, TypicalP99()};
  }

 private:
  static bool HasManySamples(const LatencySummary& latency) {
    return latency.count >= kFewestWakeUps;
  }

  // Percentiles cannot be added up, so this is the median of the tasks' own.
  Duration TypicalP99() const {
    std::vector<LatencySummary> usable = latencies_;
    if (wakes_often()) std::erase_if(usable, std::not_fn(HasManySamples));
    std::ranges::sort(usable, {}, &LatencySummary::p99);
    return usable.empty() ? Duration(0) : usable[usable.size() / 2].p99;
  }

  TaskFigures figures_;
  Time first_ = kNever;
  Time last_{};
  std::vector<LatencySummary> latencies_;
};

class BusyTaskFinder {
 public:
  BusyTaskFinder(const RecordedRun& run, const RunResult& recorded, const RunResult& replayed)
      : run_(run), recorded_(recorded), replayed_(replayed) {}

  std::vector<BusyTask> Find() const {
    std::vector<BusyTask> found;
    Duration total_run{};
    for (const auto& [pool, by_priority] : PairsByPool()) {
      for (const auto& [priority, pairs] : by_priority) {
        const bool is_whole = by_priority.size() == 1;
        TaskFidelity& sum =
            found.emplace_back(Sum(pairs, is_whole && pool == pairs.front().thread->group)).figures;
        if (pairs.size() > 1) sum.name = is_whole ? pool : absl::StrCat(pool, " at PR ", priority);
        total_run += sum.recorded.run;
        if (SharesDiffer(sum.recorded.share, sum.replayed.share)) continue;
        if (const std::optional<BusyTask> uneven = MostUneven(pairs)) found.push_back(*uneven);
      }
    }
    const auto runnable = [](const BusyTask& task) {
      return task.figures.recorded.run + task.figures.recorded.wait;
    };
    std::erase_if(found, [&](const BusyTask& task) {
      return !task.wakes_often && runnable(task) < recorded_.elapsed / kBusyPart &&
             task.figures.recorded.run < total_run / kBusyPart;
    });
    std::ranges::stable_sort(found, std::greater(), runnable);
    return found;
  }

 private:
  std::map<std::string, PairsByPriority> PairsByPool() const {
    absl::flat_hash_map<std::string, TaskPair> by_name;
    for (const RecordedRun::Thread& thread : run_.threads) {
      if (!thread.group.empty()) by_name[thread.name].thread = &thread;
    }
    for (const TaskResult& task : replayed_.tasks) by_name[task.name].replayed = &task;
    const std::vector<std::string> pools = PoolsOf(recorded_.groups);
    std::map<std::string, PairsByPriority> pairs;
    for (const TaskResult& task : recorded_.tasks) {
      TaskPair pair = by_name[task.name];
      pair.recorded = &task;
      if (pair.thread->chosen && pair.replayed != nullptr)
        pairs[pools[task.group]][task.priority].push_back(pair);
    }
    return pairs;
  }

  BusyTask Sum(TaskPairs pairs, bool is_whole_group) const {
    BusyTask sum;
    FigureSum recorded;
    FigureSum replayed;
    Duration lives{};
    for (const TaskPair& pair : pairs) {
      // A replayed task ends with its last work, even if the real one slept on.
      const Time last_active = pair.thread->last_active - run_.origin;
      const Time replayed_end =
          pair.replayed->end.value_or(replayed_.elapsed - pair.replayed->unfinished_wait);
      // A task that was asleep when the trace began may start at its first wake-up, or at once.
      const Time start = pair.thread->parent == kNobody
                             ? std::min(pair.recorded->start, pair.replayed->start)
                             : kNever;
      recorded.Add(*pair.recorded, std::min(start, pair.recorded->start), last_active);
      replayed.Add(*pair.replayed, std::min(start, pair.replayed->start), replayed_end);
      lives += last_active - pair.recorded->start;
      sum.wait_causes += pair.thread->wait_causes;
      const Duration reproduced = std::min(pair.recorded->throttled, pair.replayed->throttled);
      sum.wait_causes.idle -= reproduced;
      sum.throttled += pair.recorded->throttled - reproduced;
    }
    const TaskPair& first = pairs.front();
    if (is_whole_group) {
      recorded.TakeLatencyOf(recorded_.groups[first.recorded->group]);
      replayed.TakeLatencyOf(replayed_.groups[first.replayed->group]);
    }
    sum.figures = {first.thread->name, recorded.Figures(), replayed.Figures()};
    sum.share_error =
        std::max(std::chrono::abs(replayed.life() - recorded.life()),
                 std::chrono::abs(sum.figures.replayed.run - sum.figures.recorded.run));
    sum.wakes_often = recorded.wakes_often();
    sum.has_steady_p99 = recorded.has_steady_p99();
    sum.cpu_bound = sum.figures.recorded.run + sum.figures.recorded.wait >= lives / 10 * 9;
    return sum;
  }

  // Totals would hide a wrong split among tasks that are runnable for most of the run. Their shares
  // are compared in sorted order, which ignores who got which. If they still differ, this returns
  // the task whose own share is furthest off.
  std::optional<BusyTask> MostUneven(TaskPairs pairs) const {
    std::vector<BusyTask> hogs;
    std::vector<double> recorded;
    std::vector<double> replayed;
    for (const TaskPair& pair : pairs) {
      if (pair.recorded->run + pair.recorded->wait < std::max(kShortestHog, recorded_.elapsed / 2))
        continue;
      const TaskFidelity& figures = hogs.emplace_back(Sum({&pair, 1}, false)).figures;
      recorded.push_back(figures.recorded.share);
      replayed.push_back(figures.replayed.share);
    }
    std::ranges::sort(recorded);
    std::ranges::sort(replayed);
    if (hogs.size() < 2 || std::ranges::equal(recorded, replayed, std::not_fn(SharesDiffer)))
      return std::nullopt;
    return std::ranges::max(hogs, {}, [](const BusyTask& hog) {
      return std::abs(hog.figures.replayed.share - hog.figures.recorded.share);
    });
  }

  const RecordedRun& run_;
  const RunResult& recorded_;
  const RunResult& replayed_;
};

}  // namespace

// One step of nice changes a weight by the same ratio.
bool SharesDiffer(double one, double other) {
  constexpr double kLeastRatio = 1.25;
  constexpr double kLeastGap = 0.1;
  const auto [low, high] = std::minmax(one, other);
  return high > kLeastRatio * low && high - low > kLeastGap;
}

std::vector<BusyTask> BusyTasks(const RecordedRun& run, const RunResult& recorded,
                                const RunResult& replayed) {
  return BusyTaskFinder(run, recorded, replayed).Find();
}

}  // namespace plugsched
