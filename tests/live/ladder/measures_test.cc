#include "framework/live/ladder/cpu_accounting.h"
#include "framework/live/real_topology.h"
#include "framework/model/text.h"
#include "tests/support/shell.h"

namespace plugsched {
namespace {

TEST_CASE("the time that a thread runs after another is chosen counts as unchosen") {
  using Occupant = CpuAccounting::Occupant;
  CpuAccounting accounting(1, 0ms);
  accounting.RecordChoice(0, 7, 1ms, 2ms);
  accounting.RecordSwitch(0, 3ms, Occupant::kSupervisor, 3);
  accounting.RecordChoice(0, 8, 9ms, 10ms);
  accounting.RecordSwitch(0, 14ms, Occupant::kThread, 7);
  accounting.RecordSwitch(0, 19ms, Occupant::kOutsider, 0);
  const Control control = accounting.Measures();
  CHECK(control.supervisor == 3ms);
  CHECK(control.unchosen == 4ms);
  CHECK(control.outsiders == 5ms);
  CHECK(control.decision_latency.max == 2ms);
  CHECK(accounting.CpuTimeOf(7, 25ms) == 11ms);
  CHECK(accounting.CpuTimeOf(8, 25ms) == 6ms);
}

TEST_CASE_FIXTURE(Shell, "CPUs are renumbered so that siblings are neighbours") {
  for (int cpu = 0; cpu < 8; ++cpu) {
    const std::string own = absl::StrCat("cpus/cpu", cpu);
    Write(own + "/topology/thread_siblings_list", absl::StrCat(cpu % 4, ",", cpu % 4 + 4, "\n"));
    Write(own + "/cache/index0/shared_cpu_list", cpu % 4 < 2 ? "0-1,4-5\n" : "2-3,6-7\n");
    Write(absl::StrCat(own, "/node", cpu % 4 / 2, "/meminfo"), "");
  }
  Write("cpus/cpu7/cpu_capacity", "512\n");
  const RealCpus cpus = DescribeCpus({1, 2, 3, 5, 6, 7}, Trimmed(Output("pwd")) + "/cpus");
  CHECK(cpus.kernel_cpus == std::vector{1, 5, 2, 6, 3, 7});
  std::string places;
  for (const CpuPlace& place : cpus.topology)
    absl::StrAppend(&places, place.core, place.cache, place.node, " ");
  CHECK(places == "000 000 111 111 211 211 ");
  CHECK(cpus.topology[5].capacity == 512);
}

}  // namespace
}  // namespace plugsched
