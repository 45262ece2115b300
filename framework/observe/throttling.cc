#include "framework/observe/throttling.h"

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "framework/model/metric.h"
#include "framework/model/text.h"

namespace plugsched {
namespace {

// A stall that takes up 1% of the run decides a p99, so half of that is worth a finding.
constexpr Duration kLeastTime = std::chrono::milliseconds(20);
constexpr int kLeastPartOfRun = 200;

// A cgroup that uses this much of its quota, on average, has too little left to save or to spread.
constexpr double kSaturatedPercent = 90;

constexpr double kLeastBacklogThrottlePercent = 10;

double PercentOf(Duration part, Duration whole) {
  return 100 * std::chrono::duration<double>(part) / whole;
}

std::string Remedies(const CgroupResult& cgroup, Bandwidth max, size_t most_tasks) {
  const double used = PercentOf(cgroup.run, max.quota * std::max<int64_t>(1, cgroup.nr_periods));
  if (used >= kSaturatedPercent) {
    return "in the periods in which it runs, it uses all or nearly all of its max of " +
           max.Text() +
           ", so it needs a higher max; a burst helps only briefly, and fewer threads not at all";
  }
  const char* burst = cgroup.settings.burst > Duration(0) ? "a larger burst" : "a burst";
  std::vector<std::string> others;
  if (cgroup.settings.burst < max.quota) others.emplace_back(burst);
  if (most_tasks > 1) others.emplace_back("fewer threads");
  std::string text = absl::StrCat("in the periods in which it runs, on average it uses only ",
                                  FormatValue(used, Unit::kPercent), " of its max of ", max.Text(),
                                  ", so try a higher max");
  for (const std::string& other : others)
    absl::StrAppend(&text, &other == &others.back() ? " or " : ", ", other);
  return text;
}

}  // namespace

[[gnu::noinline]] void ThrottlingDetector::AdvanceWithThrottles(Time from, Time until) {
  if (history_.running() == history_.cpu_count()) return;
  const auto has_idle_cpu = [&](TaskId id) { return history_.IdleCpuFor(history_[id]) != kNoCpu; };
  for (const auto& [cause, tasks] : history_.throttled()) {
    const bool is_quota = cause > PS_ROOT_CGROUP;
    if (!is_quota || std::ranges::none_of(tasks, has_idle_cpu)) continue;
    Tally& tally =
        tallies_.try_emplace(static_cast<ps_cgroup_id>(cause), Tally{from}).first->second;
    tally.beside_idle += until - from;
    tally.most_tasks = std::max(tally.most_tasks, tasks.size());
  }
}

std::optional<Finding> ThrottlingDetector::Finish(const RunResult& result) const {
  const Duration least = std::max(kLeastTime, result.elapsed / kLeastPartOfRun);
  std::vector<std::pair<ps_cgroup_id, Tally>> found(tallies_.begin(), tallies_.end());
  std::erase_if(found, [&](const auto& entry) { return entry.second.beside_idle < least; });
  if (found.empty()) return std::nullopt;
  std::ranges::stable_sort(found, std::greater(),
                           [](const auto& entry) { return entry.second.beside_idle; });
  const auto& [id, tally] = found.front();
  const std::string& path = history_.cgroups()[id].path;
  Finding finding{
      "throttled_cgroup",
      tally.first,
      {},
      absl::StrCat(Printable(path), " was throttled for ", FormatRoughly(tally.beside_idle), " (",
                   FormatValue(PercentOf(tally.beside_idle, result.elapsed), Unit::kPercent),
                   " of the run) while a CPU that it may use was idle")};
  for (const TaskHistory& task : history_.tasks()) {
    if (task.throttle_cause == id) finding.tasks.push_back(task.name);
  }
  for (const CgroupResult& cgroup : result.cgroups) {
    if (cgroup.settings.path != path || !cgroup.settings.max) continue;
    absl::StrAppend(&finding.message, ", in ", cgroup.nr_throttled, " of ",
                    Counted(cgroup.nr_periods, "period"), "; ",
                    Remedies(cgroup, *cgroup.settings.max, tally.most_tasks));
  }
  if (found.size() > 1) {
    absl::StrAppend(
        &finding.message, "; ", Printable(history_.cgroups()[found[1].first].path),
        found.size() > 2 ? " and " + Counted(std::ssize(found) - 2, "other") + " were" : " was",
        " throttled beside idle CPUs too");
  }
  return finding;
}

void NoteThrottlingInBacklog(const History& history, RunResult& result) {
  const auto backlog = std::ranges::find(result.findings, "backlog", &Finding::kind);
  if (backlog == result.findings.end()) return;
  // A backlog of requests may name no tasks. Any task may then be the one that falls behind.
  const std::set<std::string_view> behind(backlog->tasks.begin(), backlog->tasks.end());
  const Time end = result.elapsed;
  const TaskHistory* worst = nullptr;
  Duration throttled{};
  Duration runnable{};
  for (const TaskHistory& task : history.tasks()) {
    if (!behind.empty() && !behind.contains(task.name)) continue;
    throttled += task.ThrottledUntil(end);
    runnable += task.RunUntil(end) + task.WaitUntil(end) + task.ThrottledUntil(end);
    if (worst == nullptr || task.ThrottledUntil(end) > worst->ThrottledUntil(end)) worst = &task;
  }
  if (throttled == Duration(0) || PercentOf(throttled, runnable) < kLeastBacklogThrottlePercent)
    return;
  absl::StrAppend(&backlog->message, "; meanwhile ", Printable(worst->name), " was throttled for ",
                  FormatRoughly(worst->ThrottledUntil(end)), ": ",
                  Printable(worst->throttle_reason));
}

}  // namespace plugsched
