#include "tests/support/simulate.h"

namespace plugsched {
namespace {

TEST_CASE("work takes longer on a slower CPU") {
  const RunResult result = Run("round_robin", R"(
    machine = { cpus = 2, speed = [0.4, 2] }
    task = [{ name = "t", do = ["run 10ms", "cpus 1", "run 10ms"] }])");
  CHECK(result.elapsed == 25ms + 5ms);
}

TEST_CASE("SMT siblings slow each other only while both are busy") {
  const RunResult result = Run("round_robin", R"(
    machine = { cpus = 4, cpus_per_core = 2, smt_speed = 0.5 }
    task = [{ name = "short", cpus = [0], do = ["run 10ms"] },
            { name = "long", cpus = [1], do = ["run 30ms"] },
            { name = "alone", cpus = [2], do = ["run 30ms"] }])");
  CHECK(EndOf(result, "short") == 20ms);
  CHECK(EndOf(result, "long") == 40ms);
  CHECK(EndOf(result, "alone") == 30ms);
}

TEST_CASE("every dispatch costs a switch") {
  const RunResult result = Run("round_robin", R"(
    machine.switch_cost = "50us"
    task = [{ name = "t", repeat = 4, do = ["sleep 1ms", "run 1ms"] }])");
  CHECK(result.overhead == 5 * 50us);
  CHECK(result.elapsed == 8ms + 5 * 50us);
  CHECK(result.tasks[0].wake_latency.p50 == 50us);
}

TEST_CASE("a refill is extra CPU time, by how far the task moved or how long it was away") {
  const auto extra = [](const std::string& step) {
    return Run("round_robin", R"(
      [[task]]
      name = "t"
      do = ["run 1ms", ")" + step +
                                  R"(", "run 1ms"]
      [machine]
      cpus = 16
      cpus_per_core = 2
      cpus_per_cache = 4
      cpus_per_node = 8
      core_refill = "10us"
      cache_refill = "200us"
      node_refill = "3ms"
      cache_lifetime = "20ms")")
               .tasks[0]
               .run -
           2ms;
  };
  CHECK(extra("cpus 1") == 0us);
  CHECK(extra("cpus 2") == 10us);
  CHECK(extra("cpus 4") == 200us);
  CHECK(extra("cpus 8") == 3ms);
  CHECK(extra("sleep 19ms") == 0us);
  CHECK(extra("sleep 20ms") == 10us);
}

}  // namespace
}  // namespace plugsched
