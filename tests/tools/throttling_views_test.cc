// Cgroups and throttled time in tables, JSON, CSV, explain, compare, goals and checks.
#include "tests/support/shell.h"

namespace plugsched {
namespace {

// The hog runs for the first half of each period. Nine periods end within the run.
constexpr const char* kQuota = R"(
  duration = "1s"
  machine.cpus = 2
  cgroup."/web".max = "50ms / 100ms"
  task = [{ name = "hog", cgroup = "/web/api", do = ["run forever"] }]
)";

struct Throttling : Shell {
  Throttling() { Write("quota.toml", kQuota); }

  // What the verb prints under round_robin, with each run of blanks and newlines as one blank.
  std::string Words(const std::string& command) const {
    return Output("plugsched " + command + " cpusched=round_robin | tr -s ' \n' ' '");
  }
};

TEST_CASE_FIXTURE(Throttling, "a run shows a cgroup's figures under the names of cpu.stat") {
  const std::string text = Words("run quota.toml --top 75ms");
  CHECK(text == Has{"CGROUP weight max %CPU usage nr_periods nr_throttled throttled "
                    "/web 100 50ms / 100ms 50.0 500ms 9 9 500ms /web/api 100 - 50.0 500ms - - -"});
  CHECK(text == Has{"top at 75ms: 0 running, 1 waiting (1 throttled), 0 asleep"});
  CHECK(Words("run quota.toml --format csv") ==
        Has{",/web/api,500000000,/web,500000000,9,9,500000000"});
  CHECK(Words("run quota.toml --format json") ==
        Has{R"("max": { "quota_ns": 50000000, "period_ns": 100000000 })"});
}

TEST_CASE_FIXTURE(Throttling, "explain blames the quota, and not the task that ran meanwhile") {
  Write("rival.toml", R"(
    duration = "100ms"
    cgroup."/web".max = "50ms / 100ms"
    task = [{ name = "hog", cgroup = "/web", do = ["run forever"] },
            { name = "late", start = "60ms", do = ["run 10ms"] }])");
  const std::string text = Words("explain rival.toml --task /web");
  CHECK(text == Has{"For all of that time it was throttled: /web used its 50 ms of this period."});
  CHECK(text.find("late") == std::string::npos);
  CHECK(Words("explain rival.toml --task hog --format json") == Has{R"("beside_idle_ns": 0)"});
}

TEST_CASE_FIXTURE(Throttling, "explain names a deadline task, and its budget") {
  Write("deadline.toml", R"(
    duration = "100ms"
    task = [{ name = "audio", policy = "deadline 2ms 10ms 10ms", do = ["run forever"] },
            { name = "hog", do = ["run forever"] }])");
  CHECK(Words("explain deadline.toml --task hog") == Has{"audio is a deadline task"});
  CHECK(Words("explain deadline.toml --task audio") ==
        Has{"For 100.0% of its waiting time, audio was throttled: it has no deadline budget left"});
  CHECK(Words("run deadline.toml --format json") ==
        Has{R"("reservation": { "runtime_ns": 2000000)"});
  CHECK(Output("plugsched run deadline.toml --trace t.trace >/dev/null && cat t.trace") ==
        Has{"next_comm=audio next_pid=100 next_prio=-1"});
}

TEST_CASE_FIXTURE(Throttling, "a slow request says for how long its task was throttled") {
  Write("request.toml", R"(
    cgroup."/web".max = "50ms / 100ms"
    task = [{ name = "server", cgroup = "/web", do = ["begin page", "run 60ms", "end page"] }])");
  const std::string text = Words("explain request.toml");
  CHECK(text == Has{"took 110ms"});
  CHECK(text == Has{"For 50.0ms of the waiting, its task was throttled: /web used its 50 ms"});
}

TEST_CASE_FIXTURE(Throttling, "checks take the path of a cgroup, even beside a division") {
  Write("checks.toml", std::string(kQuota) + R"(
    expect = [{ check = "share of /web = 50%" },
              { check = "cpu_time of /web + /web/api / cpu_time of / = 1" },
              { check = "throttled of /web = 500ms" },
              { check = "throttled of hog / throttled of /web/api = 1" },
              { check = "nr_throttled of /w* = 9" },
              { check = "throttled_share of /web = 100%" },
              { check = "fairness = 1" }])");
  CHECK((*this)("plugsched matrix checks.toml cpusched=round_robin").status == 0);
  CHECK(Refusal("plugsched compare quota.toml --goal share:/wbe") ==
        Has{R"(unknown cgroup "/wbe"; did you mean "/web"?)"});
  CHECK(Refusal("plugsched compare quota.toml --goal nr_throttled:hog") ==
        Has{"is a figure of a cgroup"});
  Write("tight.toml", std::string(kQuota) + "headline = 'share of /web/share of /web/api'");
  CHECK(Refusal("plugsched run tight.toml") == Has{"put blanks around the /"});
}

TEST_CASE_FIXTURE(Throttling, "compare shows cgroups, and says who ignored their weights") {
  Write("weights.toml", std::string(kQuota) + "cgroup.'/batch'.weight = 10");
  const std::string text = Words("compare weights.toml --seeds 1");
  CHECK(text == Has{"cgroup /web %CPU 50.0% nr_periods 9 nr_throttled 9 throttled time 500ms"});
  CHECK(text == Has{"the weights of cgroups were ignored under round_robin."});
}

}  // namespace
}  // namespace plugsched
