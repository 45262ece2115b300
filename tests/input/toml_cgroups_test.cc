// Tests how cgroups, deadline tasks and the real-time limit are read from TOML, and written back.
#include "absl/strings/str_join.h"
#include "framework/input/workload_reader.h"
#include "framework/report/workload_toml.h"
#include "framework/sim/simulator.h"
#include "tests/support/simulate.h"

namespace plugsched {
namespace {

// The lines of `tables` are numbered from 2.
std::string WebHogWith(const std::string& tables) {
  return "duration = '1s'\n" + tables + "\n[[task]]\nname = 'hog'\ncgroup = '/web'\n" +
         "do = ['run forever']\n";
}

Workload ReadCgroupsIn(const std::string& text) { return Ok(ParseWorkload(text, "w")); }

// The lines of `settings` are numbered from 3.
CgroupSpec WebWith(const std::string& settings) {
  return ReadCgroupsIn(WebHogWith("[cgroup.'/web']\n" + settings)).cgroups.at(0);
}

std::string TablesError(const std::string& tables) {
  return ErrorOf(ParseWorkload(WebHogWith(tables), "w"));
}

std::string SettingsError(const std::string& settings) {
  return TablesError("[cgroup.'/web']\n" + settings);
}

std::string TaskError(const std::string& keys) {
  return ErrorOf(TryRun("round_robin", "duration = '1s'\n[[task]]\nname = 'a'\n" + keys));
}

std::string WarningsAbout(const std::string& text) {
  return absl::StrJoin(ReadCgroupsIn(text).warnings, "\n");
}

TEST_CASE("a quota may be written as people and the kernel write it") {
  for (const char* max :
       {"50ms / 100ms", "50ms/100ms", "50ms 100ms", "50000 100000", " 50 ms / 0.1 s "}) {
    CHECK(WebWith(absl::StrCat("max = '", max, "'")).max == Bandwidth{50ms, 100ms});
  }
  for (const char* max : {"max", "MAX", "none", "max 100000", "max / 100ms", "-1"})
    CHECK_FALSE(WebWith(absl::StrCat("max = '", max, "'")).max);
  CHECK(WebWith("cpus = [0, 2]").cpus == std::vector<Cpu>{0, 2});
  CHECK(WebWith("cpus = '1-2'").cpus == std::vector<Cpu>{1, 2});
  CHECK(ReadCgroupsIn(WebHogWith("[cgroup.'/web/']")).cgroups.at(0).path == "/web");
}

TEST_CASE("a parameter may stand in a cgroup's path and in its settings") {
  const Workload workload = Ok(ParseWorkloadWith({{"limit", "30ms"}}, WebHogWith(R"(
    params = { name = "web", share = 7, limit = "10ms" }
    [cgroup."/${name}"]
    weight = "${share}"
    max = "${limit} / 50ms")"),
                                                 "w"));
  CHECK(workload.cgroups.at(0).path == "/web");
  CHECK(workload.cgroups.at(0).weight == 7);
  CHECK(workload.cgroups.at(0).max == Bandwidth{30ms, 50ms});
}

TEST_CASE("a bad setting is refused with its line, and with what would do") {
  CHECK(SettingsError("weight = 0") == "w:3: weight 0 is out of range; use 1 to 10000");
  CHECK(SettingsError("weight = 10001") == Has{"w:3: weight 10001"});
  CHECK(SettingsError("idle = true\nweight = 100") == Has{"w:4: an idle cgroup has no weight"});
  CHECK(SettingsError("max = '999us / 1s'") == Has{"w:3: max: the quota 999us"});
  CHECK(SettingsError("max = '3h / 1s'") == Has{"use 1ms to 7200s"});
  CHECK(SettingsError("max = '1s / 1001ms'") == Has{"the period 1.001s is out of range"});
  CHECK(SettingsError("burst = '1ms'") == Has{"w:3: a burst needs a quota"});
  CHECK(SettingsError("max = '5ms/9ms'\nburst = '6ms'") == Has{"w:4: the burst 6ms is above"});
  for (const char* max : {"'150%'", "1.5", "'1500m'", "150000", "'150ms'"})
    CHECK(SettingsError(absl::StrCat("max = ", max)) == Has{"write \"150ms / 100ms\""});
  CHECK(SettingsError("cpu.max = '1 2'") == Has{"\"cpu.max\"; write it like this: max = "});
  CHECK(SettingsError("shares = 512") == Has{"weight = 100"});
  CHECK(SettingsError("cpus = 2") == Has{"--cpus=1.5"});
  CHECK(ErrorOf(TryRun("round_robin", WebHogWith("[cgroup.'/web']\ncpus = [1]"))) ==
        Has{":3: there is no CPU 1"});
}

TEST_CASE("a bad path is refused") {
  CHECK(TablesError("[cgroup.web]") == Has{"w:2: a cgroup's path begins with a slash"});
  CHECK(TablesError("[cgroup./web]") == Has{"goes in quotes"});
  CHECK(TablesError("[cgroup.'/']\nweight = 5") == Has{"w:2: the root cgroup"});
  CHECK(SettingsError("[cgroup.'/web/']") == Has{"w:3: the cgroup \"/web\" is declared twice"});
  CHECK(SettingsError("[cgroup.'/web']") == Has{"declared twice"});
  CHECK(TaskError("cgroup = 'web'") == Has{":4: cgroup: the cgroup path \"web\" must begin"});
  CHECK(TaskError("cgroup = '/a//b'") == Has{"empty name"});
  CHECK(TaskError("cgroup = '/a/../b'") == Has{"whole path"});
  CHECK(TaskError("cgroup = \"/a\\u001b\"") == Has{"control character"});
  CHECK(TaskError("do = ['cgroup /batch a']") == Has{"cgroup /batch for hog"});
}

TEST_CASE("cgroups are limited in depth, in length and in number, which counts parents") {
  const auto moving_to = [](const std::vector<std::string>& paths) {
    return ParseWorkload(
        "task = [{ name = 'a', do = ['cgroup " + absl::StrJoin(paths, "', 'cgroup ") + "'] }]",
        "w");
  };
  std::string deep;
  for (int level = 0; level < 16; ++level) deep += "/a";
  CHECK(moving_to({deep}).ok());
  CHECK(ErrorOf(moving_to({deep + "/a"})) == Has{"17 levels deep"});
  CHECK(ErrorOf(moving_to({"/" + std::string(1024, 'a')})) == Has{"limit of 1024 bytes"});
  std::vector<std::string> pairs(500);
  for (size_t pair = 0; pair < pairs.size(); ++pair) pairs[pair] = absl::StrCat("/", pair, "/a");
  CHECK(moving_to(pairs).ok());
  pairs.emplace_back("/last");
  CHECK(ErrorOf(moving_to(pairs)) == Has{"w:1: with \"/last\" there are more cgroups"});
}

TEST_CASE("a reservation and the real-time limit have Linux's ranges") {
  CHECK(TaskError("policy = 'deadline 2ms 10ms'") == Has{"a runtime, a deadline and a period"});
  CHECK(TaskError("policy = 'deadline 3ms 2ms 9ms'") == Has{"runtime 3ms is longer"});
  CHECK(TaskError("policy = 'deadline 1ms 9ms 2ms'") == Has{"deadline 9ms is longer"});
  CHECK(TaskError("policy = 'deadline 1023ns 1ms 1ms'") == Has{"use 1.024us to"});
  CHECK(TaskError("policy = 'deadline 9us 99us 99us'") == Has{"use 100us to 4.194304s"});
  CHECK(TablesError("realtime_limit = '2s / 1s'") == Has{"w:2: realtime_limit: the runtime 2s"});
  CHECK(TablesError("realtime_limit = '0 / 1s'") == Has{"above 0"});
  CHECK(TablesError("realtime_limit = '1s / 61s'") == Has{"use 1ms to 60s"});
}

TEST_CASE("a step that admission refuses is named by its line") {
  CHECK(ErrorOf(TryRun("round_robin", R"(realtime_limit = "950ms / 1s"
    [[task]]
    name = "greedy"
    do = ["run 1ms",
          "policy deadline 10ms 10ms 10ms"])")) == Has{":5: at 1ms the deadline task \"greedy\""});
}

TEST_CASE("a step moves the task itself, or other tasks") {
  const RunResult result = Run("round_robin", R"(task = [
    { name = "a", do = ["cgroup /x", "run 1ms", "cgroup /y/ for b"] },
    { name = "b", do = ["sleep 5ms", "run 2ms"] }])");
  CHECK(TaskNamed(result, "a").cgroup == "/x");
  CHECK(TaskNamed(result, "b").cgroup == "/y");
  CHECK(result.cgroups.at(1).run == 2ms);
}

TEST_CASE("the simulator refuses bad settings that a program has made") {
  const auto error_after = [](const auto& spoil) {
    Workload workload = ReadCgroupsIn(WebHogWith("[cgroup.'/web']"));
    spoil(workload);
    return ErrorOf(Simulate(workload, Ok(FindPlugin("round_robin"))));
  };
  CHECK(error_after([](Workload& w) { w.cgroups[0].weight = 0; }) == Has{"weight 0"});
  CHECK(error_after([](Workload& w) { w.cgroups[0].max = Bandwidth(); }) == Has{"the quota 0s"});
  CHECK(error_after([](Workload& w) { w.cgroups[0].path = "/web/"; }) == Has{"empty name"});
  CHECK(error_after([](Workload& w) { w.cgroups[0].cpus = {-1}; }) == Has{"no CPU -1"});
  CHECK(error_after([](Workload& w) { w.tasks[0].properties.cgroup = "x"; }) == Has{"a slash"});
  CHECK(error_after([](Workload& w) { w.realtime_limit = Bandwidth(); }) == Has{"realtime_limit"});
  CHECK(error_after([](Workload& w) {
          w.tasks[0].properties.policy = Policy{PS_POLICY_DEADLINE};
        }) == Has{"the period 0s"});
}

TEST_CASE("likely mistakes among valid cgroups get a warning") {
  CHECK(WarningsAbout(WebHogWith("[cgroup.'/web']")).empty());
  CHECK(WarningsAbout(WebHogWith("[cgroup.'/spare']")) == Has{"\"/spare\" never gets a task"});
  CHECK(WarningsAbout(WebHogWith("[cgroup.'/Web']")) == Has{"did you mean \"/Web\"?"});
  CHECK(WarningsAbout(WebHogWith("[cgroup.'/web']\ncpus = [0]\n[cgroup.'/web/a']\ncpus = [1]")) ==
        Has{"w:5: the cpus of the cgroup \"/web/a\" all lie outside"});
  CHECK(WarningsAbout(R"(cgroup = { "/pod1" = {}, "/team-a" = {}, "/batch" = {} }
    task = [{ name = "a", do = ["cgroup /pod1", "cgroup /pod2", "cgroup /team-a", "cgroup /team-b"] }]
    variant = [{ name = "v", task = [{ name = "a", cgroup = "/batch/low" }] }])")
            .empty());
}

TEST_CASE("a variant changes, adds and lifts settings") {
  const Workload workload = ReadCgroupsIn(WebHogWith(R"(realtime_limit = "950ms / 1s"
    cgroup."/web" = { weight = 200, max = "50ms / 100ms", burst = "20ms" }
    variant = [
      { name = "more", cgroup."/web/".max = "80ms / 100ms", cgroup."/new".weight = 5 },
      { name = "free", realtime_limit = "none", cgroup."/web" = { max = "max", idle = true } },
      { name = "back", from = "free", cgroup."/web".weight = 3 }])"));
  const Workload& more = workload.variants.at(0);
  CHECK(more.cgroups.at(0).max == Bandwidth{80ms, 100ms});
  CHECK(more.cgroups.at(0).burst == 20ms);
  CHECK(more.cgroups.at(1).weight == 5);
  const Workload& lifted = workload.variants.at(1);
  CHECK_FALSE(lifted.realtime_limit);
  CHECK_FALSE(lifted.cgroups.at(0).max);
  CHECK(lifted.cgroups.at(0).idle);
  CHECK_FALSE(workload.variants.at(2).cgroups.at(0).idle);
}

TEST_CASE("a workload with cgroups and deadlines is written as it was read") {
  const std::string text = R"(realtime_limit = "950ms / 1s"
deadline_hrtick = true

[machine]
cpus = 2

[cgroup."/a \"b\""]
weight = 7
max = "50ms / 100ms"
burst = "20ms"
cpus = "0-1"

[cgroup."/c/d"]
idle = true

[[task]]
name = "t"
cgroup = "/c/d"
policy = "deadline 2ms 5ms 10ms"
do = ["cgroup /a \"b\" for t", "policy deadline 1.5ms 1s 1s", "cgroup /"]
)";
  CHECK(WorkloadToml(ReadCgroupsIn(text)) == text);
}

}  // namespace
}  // namespace plugsched
