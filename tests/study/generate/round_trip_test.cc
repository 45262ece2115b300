// A workload that is written as TOML and read again must give the same results.
#include <filesystem>

#include "framework/input/workload_reader.h"
#include "framework/report/run_data.h"
#include "framework/report/workload_toml.h"
#include "framework/study/generate/edit.h"
#include "framework/study/generate/random_workload.h"
#include "framework/study/runs.h"
#include "tests/support/shell.h"

namespace plugsched {
namespace {

// The runs are shaken, because a shake also shows a step that takes no time but was added or lost.
std::string ResultsOf(const Workload& workload) {
  const Contender contender{
      Ok(FindPlugin(workload.scheduler ? workload.scheduler->value : "eevdf"))};
  RunResult result = Ok(RunJob({&workload, &contender, workload.seed, kDefaultShake}));
  // These name the file, the variant, the parameters and the lines.
  result.params.clear();
  result.workload.clear();
  result.variant.clear();
  result.warnings.clear();
  for (Finding& finding : result.findings) finding.message.clear();
  return RunJson(result);
}

void CheckRoundTrip(Workload workload, Duration longest) {
  workload.duration = std::min(workload.duration.value_or(longest), longest);
  workload.warmup = std::min(workload.warmup, *workload.duration / 2);
  workload.fidelity.reset();
  const std::string text = WorkloadToml(workload);
  INFO(workload.file, " ", workload.variant, ":\n", text);
  const Workload copy = Ok(ReadBack(workload));
  CHECK(WorkloadToml(copy) == text);
  CHECK(ResultsOf(copy) == ResultsOf(workload));
}

void CheckRoundTripOfFile(const std::string& path, Duration longest) {
  const Workload workload = Ok(ReadWorkloadFile(path));
  CheckRoundTrip(workload, longest);
  for (const Workload& variant : workload.variants) CheckRoundTrip(variant, longest);
}

TEST_CASE("random workloads survive a round trip") {
  for (uint64_t seed = 0; seed < 120; ++seed) CheckRoundTrip(RandomWorkload(seed), 2s);
}

TEST_CASE("every shipped workload survives a round trip") {
  int files = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(SOURCE_DIR "/configs")) {
    if (!entry.is_regular_file() || HoldsNoWorkload(entry.path())) continue;
    CheckRoundTripOfFile(entry.path(), 500ms);
    ++files;
  }
  CHECK(files > 30);
}

TEST_CASE("the stored sample of every key and step survives a round trip") {
  CheckRoundTripOfFile(SOURCE_DIR "/tests/stored/v1/workload.toml", 5s);
}

TEST_CASE("a file in the writer's own layout is written back unchanged") {
  const std::string text = R"(duration = "2s"
hz = 250
seed = 7
until = ["my \"hog\""]
cpusched = "ule"
tunables.ule.slice = "8"
tunables.ule.profile = "13"
switch = [{ at = "1ms" }, { at = "1s", cpusched = "cfs", tunables.cfs.latency_ns = "1ms" }]

[machine]
cpus = 4
cpus_per_core = 2
cpus_per_cache = 2
cpus_per_node = 4
speed = [1, 1, 0.123456, 99.999999]
smt_speed = 0.63
switch_cost = "1us"
idle_exit = "2us"
core_refill = "3us"
cache_refill = "0s"
node_refill = "5us"
cache_lifetime = "6ms"
device.sda = {}
device."nvme.0" = { depth = 4, speed = 2.5 }

[[task]]
name = "my \"hog\""
group = "all"
count = 1
start = "0s..2ms"
kind = "kernel"
nice = 0
policy = "rr 5"
cpus = "0,2-3"
attributes.slice = "2ms"
repeat = "forever"
do = [
  "fork child max 2", "join all but 1",
  "lock m", "wait c m", "unlock m", "take s poll 1ms..2ms",
  "period from now", { repeat = 2, do = ["period 1ms", { repeat = 3, do = ["yield"] }] },
  "set slice 1ms for child", "cpus all", "barrier b", "read p 3", "disk nvme.0 exp 1ms",
  "sleep 1440000s +- 720000s",
]

[[task]]
name = "child"
forked = true
cpus = [1]
do = ["signal c", "write p", "barrier b", "take s uninterruptibly", "run forever"]

[mutex.m]
kernel = true
inherit = false

[semaphore.s]
initial = 2

[barrier.b]
parties = 2

[pipe.p]
capacity = 1
socket = true
)";
  CHECK(WorkloadToml(Ok(ParseWorkload(text, "test"))) == text);
}

TEST_CASE("of two settings of one tunable, the later is written") {
  const Workload workload{
      .tunables = {{"ule.slice", "1"}, {"ule.profile", "13"}, {"ule.slice", "2"}}};
  CHECK(WorkloadToml(workload).starts_with(
      "tunables.ule.profile = \"13\"\ntunables.ule.slice = \"2\"\n\n"));
}

TEST_CASE("a path to a plugin is written relative to the file") {
  const auto written = [](const std::string& selector, const std::string& file) {
    const Setting scheduler{.value = selector};
    return WorkloadToml({.switches = {{1s, scheduler}}, .scheduler = scheduler}, {.file = file});
  };
  CHECK(written("so/a.so", "out/w.toml") ==
        Has{"cpusched = \"../so/a.so\"\nswitch = [{ at = \"1s\", cpusched = \"../so/a.so\" }]"});
  CHECK(written("so/a.so", "so/w.toml") == Has{"\"./a.so\""});
  CHECK(written("./a.so", "w.toml") == Has{"\"./a.so\""});
  CHECK(written("/so/a.so", "out/w.toml") == Has{"\"/so/a.so\""});
  CHECK(written("ule", "out/w.toml") == Has{"\"ule\""});
}

TEST_CASE_FIXTURE(Shell, "a path to a plugin also holds from a folder behind a symbolic link") {
  const std::string folder =
      Trimmed(Output("mkdir -p deep/down; ln -s deep/down link; printf %s \"$PWD\""));
  const Setting scheduler{.value = std::filesystem::relative(folder + "/a.so").string()};
  CHECK(WorkloadToml({.scheduler = scheduler}, {.file = folder + "/link/w.toml"}) ==
        Has{"\"../../a.so\""});
}

}  // namespace
}  // namespace plugsched
