// What each release stored must open in every later one. The files in tests/stored never change.
#include <map>

#include "framework/input/machine_reader.h"
#include "framework/input/workload_reader.h"
#include "framework/sim/simulator.h"
#include "framework/study/matrix/baseline_reader.h"
#include "tests/support/shell.h"
#include "tests/support/simulate.h"

namespace plugsched {
namespace {

struct Stored : Shell {
  Stored() { Output("cp " SOURCE_DIR "/tests/stored/v1/* ."); }
};

// Four compilers of 6 ms and a logger of 2 ms; three or five passes of 400 us.
TEST_CASE_FIXTURE(Stored, "a workload of version 1") {
  CHECK(Output("plugsched matrix workload.toml cpusched=ule,cfs") ==
        Has{"1 passed (ok), 1 with a known weakness"});
  const std::string figures = Output("plugsched compare workload.toml --published");
  CHECK(figures == Has{"1.20ms  used for sizing"});
  CHECK(figures == Has{"2.00ms  reproduced"});
  CHECK(Output("plugsched run workload.toml") ==
        Has{"ule (slice=8), from 20ms eevdf on 2 CPUs, seed 7"});
  CHECK(Output("plugsched run workload.toml --variant deaf | grep -c reader || true") == "0\n");
  CHECK(Output("plugsched run workload.toml --variant alone") == Has{"elapsed 3.00ms"});
}

TEST_CASE("a machine of version 1") {
  const std::string path = SOURCE_DIR "/tests/stored/v1/machine.toml";
  constexpr int64_t kFull = kUnitSpeed;
  constexpr int64_t kHalf = kUnitSpeed / 2;
  const Machine written{.file = path,
                        .cpus = 8,
                        .cpus_per_core = 2,
                        .cpus_per_cache = 4,
                        .cpus_per_node = 4,
                        .speeds = {kFull, kFull, kFull, kFull, kHalf, kHalf, kHalf, kHalf},
                        .smt_speed = kUnitSpeed * 6 / 10,
                        .switch_cost = 3us,
                        .idle_exit = 20us,
                        .core_refill = 10us,
                        .cache_refill = 50us,
                        .node_refill = 150us,
                        .cache_lifetime = 8ms,
                        .devices = {{"ssd", 4, 2 * kUnitSpeed}}};
  CHECK(Ok(ReadMachineFile(path)) == written);
}

// It is of sh -c 'sleep 0.02; echo a | sort', on one CPU. By its lines, sleep was on the CPU from
// .897603510 to .897891039, .900033280 to .900647531, and .920714008 to .920980558.
TEST_CASE("a recording of version 1") {
  const Workload workload = Ok(ReadWorkloadFile(SOURCE_DIR "/tests/stored/v1/recording.trace"));
  CHECK(workload.hz == 250);
  CHECK(workload.machine.cpus == 1);
  CHECK(workload.warnings.empty());
  const RunResult result = Ok(Simulate(workload, Ok(FindPlugin("eevdf"))));
  CHECK(result.tasks.size() == 4);
  CHECK(TaskNamed(result, "sleep").run == 287'529ns + 614'251ns + 266'550ns);
}

TEST_CASE_FIXTURE(Stored, "results of version 1") {
  CHECK(Output("plugsched matrix study.toml cpusched=ule --duration 20ms --baseline results.json "
               "|| true") == Has{"cpu_time = 30ms: 30.0ms -> 20.0ms (-33.3%)"});
  CHECK(Ok(ReadBaselineFile(SOURCE_DIR "/tests/stored/v1/results.json")).size() == 2);
}

TEST_CASE_FIXTURE(Stored, "shards of version 1") {
  CHECK(Output("plugsched merge matrix-?.jsonl") == Has{"2 cells: 2 passed"});
  CHECK(Output("plugsched merge sweep-?.jsonl --format csv | cut -d, -f2,3,7 | xargs") ==
        "round_robin.slice,cpus,finish_ns 5,1,30000000 5,2,15000000 20,1,30000000 20,2,15000000\n");
}

// Whatever a run's JSON had, it must still have.
TEST_CASE_FIXTURE(Stored, "the keys of version 1") {
  const std::map<std::string, std::string> commands{
      {"run.json", "run study.toml cpusched=round_robin"},
      {"results.json", "matrix study.toml cpusched=round_robin,ule"}};
  for (const auto& [file, words] : commands) {
    const std::string keys = R"(grep -o '^ *"[a-z_0-9]*":' | sort -u)";
    Output("plugsched " + words + " --format json | " + keys + " >now");
    CHECK(Output("cat " + file + " | " + keys + " | comm -23 - now").empty());
  }
}

}  // namespace
}  // namespace plugsched
