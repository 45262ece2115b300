// Variations: a bias on each kind of task's bursts, and a hidden parent.
#include "framework/input/workload_reader.h"
#include "framework/sim/simulator.h"
#include "tests/support/simulate.h"

namespace plugsched {
namespace {

RunResult RunVariation(const std::string& text, int variation, double shake = 0) {
  const RunResult result =
      Ok(Simulate(Ok(ParseWorkload(text, "test")), Ok(FindPlugin("round_robin")),
                  {.shake = shake, .variation = variation}));
  CheckIdentities(result);
  return result;
}

TEST_CASE("the result of a variation shows neither the hidden parent nor its time") {
  for (int variation = 1; variation <= 4; ++variation) {
    const RunResult result = RunVariation(R"(
      task = [{ name = "early", do = ["run 20ms"] }, { name = "late", start = "50ms", do = ["run 5ms"] }])",
                                          variation);
    CHECK(result.tasks.size() == 2);
    CHECK(result.groups.size() == 2);
    CHECK(EndOf(result, "early") == 20ms);
    CHECK(TaskNamed(result, "late").start == 50ms);
    CHECK(result.elapsed == 55ms);
    CHECK(result.idle == 30ms);
    CHECK(result.wake_latency.count == 0);
  }
}

TEST_CASE("a duration and a switch count from the end of the lead-in") {
  const RunResult result = RunVariation(R"(
    duration = "100ms"
    switch = [{ at = "40ms", cpusched = "cfs" }]
    task = [{ name = "hog", do = ["run forever"] }])",
                                        2);
  CHECK(TaskNamed(result, "hog").run == 100ms);
  CHECK(result.handovers.at(0).time == 40ms);
}

TEST_CASE("a bias does not average out, and is tried in both directions") {
  const std::string bursts = "task = [{ name = 'a', repeat = 1000, do = ['run 1ms'] }]";
  const auto [shorter, longer] =
      std::minmax({RunVariation(bursts, 1, 0.1).elapsed, RunVariation(bursts, 2, 0.1).elapsed});
  CHECK((shorter >= 900ms && shorter <= 950ms));
  CHECK((longer >= 1050ms && longer <= 1100ms));
}

}  // namespace
}  // namespace plugsched
