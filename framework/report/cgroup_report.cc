#include "framework/report/cgroup_report.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "framework/model/metric.h"
#include "framework/model/text.h"
#include "framework/report/step_text.h"

namespace plugsched {
namespace {

constexpr size_t kMaxCgroupsShown = 40;

bool HasQuota(const CgroupResult& cgroup) { return cgroup.settings.max.has_value(); }
bool HasBurst(const CgroupResult& cgroup) { return cgroup.settings.burst > Duration(0); }
bool HasCpus(const CgroupResult& cgroup) { return !cgroup.settings.cpus.empty(); }

std::string CountText(int64_t count) {
  return FormatValue(static_cast<double>(count), Unit::kCount);
}

// Writes a list of CPUs as cpuset.cpus does, such as "0-3,8".
std::string CpusText(std::vector<Cpu> cpus) {
  std::ranges::sort(cpus);
  return CpuListText(cpus);
}

// One cell of the table. Its column is shown only if it applies to some cgroup.
struct CgroupCell {
  const char* heading;
  bool (*applies)(const CgroupResult&);  // null if it applies to every cgroup
  std::string text;
};

std::vector<CgroupCell> CellsOf(const RunResult& result, const CgroupResult& cgroup) {
  const CgroupSpec& settings = cgroup.settings;
  std::string share =
      FormatValue(Measure(result, Metric::kShare, OneCgroup(result, cgroup)), Unit::kPercent);
  if (share.ends_with('%')) share.pop_back();
  return {{"CGROUP", nullptr, settings.path},
          {"weight", nullptr, settings.idle ? "idle" : absl::StrCat(settings.weight)},
          {"cpus", HasCpus, CpusText(settings.cpus)},
          {"max", HasQuota, settings.max.value_or(Bandwidth()).Text()},
          {"burst", HasBurst, FormatDuration(settings.burst)},
          {"%CPU", nullptr, share},
          {"usage", nullptr, FormatRoughly(cgroup.run)},
          {"nr_periods", HasQuota, CountText(cgroup.nr_periods)},
          {"nr_throttled", HasQuota, CountText(cgroup.nr_throttled)},
          {"throttled", HasQuota, FormatRoughly(cgroup.throttled)},
          {"nr_bursts", HasBurst, CountText(cgroup.nr_bursts)}};
}

void WriteBandwidth(JsonWriter& json, const char* key, const std::optional<Bandwidth>& bandwidth) {
  if (!bandwidth) {
    json.Field(key, std::optional<int64_t>());
    return;
  }
  json.Key(key).Object([&] {
    json.Field("quota_ns", bandwidth->quota);
    json.Field("period_ns", bandwidth->period);
  });
}

}  // namespace

RunTable CgroupTableOf(const RunResult& result, bool every_cgroup) {
  if (result.cgroups.empty()) return {};
  std::vector<double> busy;
  busy.reserve(result.cgroups.size());
  for (const CgroupResult& cgroup : result.cgroups)
    busy.push_back(static_cast<double>((cgroup.run + cgroup.throttled).count()));
  const double threshold = every_cgroup ? 0 : BusiestThreshold(busy, kMaxCgroupsShown);

  RunTable table{{{}}};
  for (size_t i = 0; i < busy.size(); ++i) {
    if (busy[i] < threshold) continue;
    const CgroupResult& cgroup = result.cgroups[i];
    table.rows.emplace_back();
    for (const CgroupCell& cell : CellsOf(result, cgroup)) {
      if (cell.applies != nullptr && std::ranges::none_of(result.cgroups, cell.applies)) continue;
      if (table.rows.size() == 2) table.rows.front().emplace_back(cell.heading);
      table.rows.back().push_back(cell.applies == nullptr || cell.applies(cgroup) ? cell.text
                                                                                  : "-");
    }
  }

  if (const int64_t unlisted = std::ssize(busy) - (std::ssize(table.rows) - 1); unlisted > 0)
    table.note =
        "--all-tasks lists " + Counted(unlisted, "more cgroup") + ", which were less busy.\n";
  if (std::ranges::any_of(result.cgroups, HasQuota)) table.note += kCgroupThrottledNote;
  return table;
}

void WriteCgroupsAndLimit(JsonWriter& json, const RunResult& result) {
  json.Objects("cgroups", result.cgroups, [&](const CgroupResult& cgroup) {
    const CgroupSpec& settings = cgroup.settings;
    json.Field("path", settings.path);
    json.Field("run_ns", cgroup.run);
    json.Field("nr_periods", cgroup.nr_periods);
    json.Field("nr_throttled", cgroup.nr_throttled);
    json.Field("throttled_ns", cgroup.throttled);
    json.Field("nr_bursts", cgroup.nr_bursts);
    json.Field("burst_ns", cgroup.burst);
    json.Key("settings").Object([&] {
      json.Field("weight", settings.weight);
      json.Field("idle", settings.idle);
      WriteBandwidth(json, "max", settings.max);
      json.Field("burst_ns", settings.burst);
      json.Field("cpus", settings.cpus);
    });
  });
  WriteBandwidth(json, "realtime_limit", result.realtime_limit);
}

bool CanThrottle(const RunResult& result) {
  return result.realtime_limit || std::ranges::any_of(result.cgroups, HasQuota) ||
         std::ranges::any_of(result.tasks, [](const TaskResult& task) {
           return task.policy.deadline() || task.throttled > Duration(0);
         });
}

const CgroupResult* QuotaAbove(const RunResult& result, const TaskResult& task) {
  // A cgroup is listed after its ancestors.
  for (const CgroupResult& cgroup : std::views::reverse(result.cgroups)) {
    if (HasQuota(cgroup) && IsInCgroup(task.cgroup, cgroup.settings.path)) return &cgroup;
  }
  return nullptr;
}

}  // namespace plugsched
