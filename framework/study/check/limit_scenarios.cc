#include "framework/study/check/limit_scenarios.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "framework/model/measurement.h"
#include "framework/study/check/scenario_workloads.h"

namespace plugsched {
namespace {

// A scenario that measures shares has endless hogs, and this task ends its run.
constexpr const char* kTimer = "{ name = 'timer', policy = 'fifo 99', do = ['sleep 3s'] }";
constexpr const char* kUntilTimer = "until = 'timer'\n";

constexpr const char* kQuotas = R"(
    cgroup."/outer".max = "12ms / 40ms"
    cgroup."/outer/inner" = { max = "5ms / 25ms", burst = "3ms" }
    cgroup."/other" = { weight = 300, cpus = "0" }
)";
constexpr const char* kTasksUnderQuotas = R"(
    { name = 'hog', count = 2, cgroup = '/outer/plain', do = ['run 60ms'] },
    { name = 'sleeper', count = 2, cgroup = '/outer/inner', repeat = 15, do = [
        'run 1.3ms', 'sleep 4.1ms'] },
    { name = 'bystander', do = ['run 50ms'] })";

const CgroupResult& CgroupEndingIn(const RunResult& result, std::string_view name) {
  return *std::ranges::find_if(result.cgroups, [&](const CgroupResult& cgroup) {
    return cgroup.settings.path.ends_with(name);
  });
}

std::vector<Workload> FullQuotaWorkloads() {
  const auto with_hogs = [](int cpus, int hogs) {
    return OnCpus(cpus,
                  {kTimer, absl::StrCat("{ name = 'hog', cgroup = '/limited', count = ", hogs,
                                        ", do = ['run forever'] }")},
                  absl::StrCat(kUntilTimer, "cgroup.'/limited'.max = '40ms / 100ms'"));
  };
  return {with_hogs(1, 1), with_hogs(4, 3)};
}

std::string WastesQuota(const RunResult& result) {
  constexpr int kLeastPercent = 90;
  const CgroupResult& limited = CgroupEndingIn(result, "/limited");
  const Bandwidth max = limited.settings.max.value_or(Bandwidth());
  const Duration allowed = max.quota * (result.elapsed / max.period);
  if (limited.run >= allowed * kLeastPercent / 100) return "";
  return absl::StrCat("alone on ", Counted(result.cpus, "CPU"), ", hogs under a quota of ",
                      max.Text(), " got ", FormatRoughly(limited.run), " of their ",
                      FormatRoughly(allowed));
}

// The light cgroup has more tasks, so a plugin that shares by task favours the wrong cgroup.
std::vector<Workload> WeightWorkloads() {
  const auto beneath = [](const std::string& parent, bool move_there) {
    const auto hogs = [&](const std::string& name, int count) {
      const std::string path = absl::StrCat(parent, "/", name);
      return absl::StrCat("{ name = '", name, "', count = ", count,
                          move_there ? ", do = ['run 1ms', 'cgroup " + path + "', "
                                     : ", cgroup = '" + path + "', do = [",
                          "'run forever'] }");
    };
    return OnCpus(1, {kTimer, hogs("heavy", 1), hogs("light", 2)},
                  absl::StrCat(kUntilTimer, "cgroup.'", parent, "/heavy'.weight = 300"));
  };
  return {beneath("", false), beneath("/parent", false), beneath("/moved", true)};
}

std::string MisusesWeights(const RunResult& result) {
  constexpr double kTolerance = 1.25;
  const CgroupResult& heavy = CgroupEndingIn(result, "/heavy");
  const CgroupResult& light = CgroupEndingIn(result, "/light");
  const double heavy_rate = static_cast<double>(heavy.run.count()) / heavy.settings.weight;
  const double light_rate = static_cast<double>(light.run.count()) / light.settings.weight;
  if (std::max(heavy_rate, light_rate) <= kTolerance * std::min(heavy_rate, light_rate)) return "";
  const auto outcome = [](const CgroupResult& cgroup) {
    return absl::StrCat(cgroup.settings.path, " at weight ", cgroup.settings.weight, " got ",
                        FormatRoughly(cgroup.run));
  };
  return absl::StrCat("weights are not honoured: ", outcome(heavy), " and ", outcome(light));
}

std::vector<Workload> RealtimeLimitWorkloads() {
  const auto on = [](int cpus) {
    return OnCpus(cpus, {kTimer, R"(
        { name = 'urgent', policy = 'fifo 1', cpus = [0], do = ['run forever'] },
        { name = 'ordinary', cpus = [0], do = ['run forever'] })"},
                  absl::StrCat(kUntilTimer, "realtime_limit = '80ms / 100ms'"));
  };
  return {on(1), on(2)};
}

std::string WastesRealtimeLimit(const RunResult& result) {
  const Bandwidth limit = result.realtime_limit.value_or(Bandwidth());
  const Duration spared = (limit.period - limit.quota) * (result.elapsed / limit.period);
  const Duration got = TasksNamed(result, {"ordinary"}).tasks.front()->run;
  if (got >= spared / 2) return "";
  return absl::StrCat("on ", Counted(result.cpus, "CPU"), ", a task beside a real-time hog got ",
                      FormatRoughly(got), " of the ", FormatRoughly(spared),
                      " that the limit leaves");
}

}  // namespace

std::vector<Scenario> LimitScenarios(bool knows_cgroups) {
  std::vector<Scenario> scenarios{
      {"throttling", OnEachMachine({kTasksUnderQuotas, R"(
          { name = 'killer', policy = 'fifo 1', do = ['sleep 110ms', 'kill sleeper'] })"},
                                   kQuotas)},
      {"moves between cgroups", OnEachMachine({kTasksUnderQuotas, R"(
          { name = 'rover', repeat = 3, do = [
              'run 3ms', 'cgroup /outer/inner', 'run 9ms', 'cgroup /other', 'run 3ms', 'cgroup /'] },
          { name = 'boss', repeat = 3, do = [
              'sleep 17ms', 'cgroup /other for hog', 'cgroup / for sleeper',
              'sleep 17ms', 'cgroup /outer/inner for hog', 'cgroup /outer for sleeper'] })"},
                                              kQuotas)},
      {"taking over while throttled",
       OnEachMachine({kTasksUnderQuotas}, absl::StrCat(kQuotas, "switch = [{ at = '73ms' }]"))},
      {"deadline tasks", OnEachMachine({kTasksUnderQuotas, R"(
          { name = 'reserved', policy = 'deadline 2ms 8ms 10ms', repeat = 8, do = [
              'run 3ms', 'lock inherit', 'unlock inherit', 'yield'] },
          { name = 'holder', cgroup = '/outer', repeat = 8, do = [
              'lock inherit', 'run 4ms', 'unlock inherit'] },
          { name = 'convert', repeat = 4, do = [
              'run 2ms', 'policy deadline 1ms 5ms 5ms', 'run 2ms', 'policy normal'] })"},
                                       absl::StrCat(kQuotas, "mutex.inherit.inherit = true"))},
      {"using a quota", FullQuotaWorkloads(), WastesQuota},
      {"real-time limit", RealtimeLimitWorkloads(), WastesRealtimeLimit}};
  if (knows_cgroups) scenarios.push_back({"cgroup weights", WeightWorkloads(), MisusesWeights});
  return scenarios;
}

}  // namespace plugsched
