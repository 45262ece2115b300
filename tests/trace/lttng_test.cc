// Tests the reading of babeltrace's text.
#include "absl/strings/str_replace.h"
#include "tests/trace/scanned.h"

namespace plugsched {
namespace {

std::string LttngEvent(const std::string& time, const std::string& name, const std::string& fields,
                       Cpu cpu = 0) {
  return absl::StrFormat("%s box %s: { cpu_id = %d }, { tid = 99 }, { %s }\n", time, name, cpu,
                         fields);
}

std::string LttngSwitch(const std::string& time, Tid from, Tid to, Cpu cpu = 0) {
  return LttngEvent(
      time, "sched_switch",
      absl::StrFormat(R"(prev_comm = "t%d", prev_tid = %d, prev_prio = 20, prev_state = 1, )"
                      R"(next_comm = "t%d", next_tid = %d, next_prio = 20)",
                      from, from, to, to),
      cpu);
}

TEST_CASE("each of babeltrace's clocks gives the same length, at midnight and at summer time too") {
  const std::vector<std::pair<std::string, std::string>> times{
      {"[23:59:59.999000000] (+?.????????\?)", "[00:00:00.002000000] (+0.003000000)"},
      {"[23:59:59.999000000]", "[00:00:00.002000000]"},
      {"[2026-12-31 23:59:59.999000000]", "[2027-01-01 00:00:00.002000000]"},
      {"[01:59:59.999000000] (+0.000000001)", "[03:00:00.002000000] (+0.003000000)"},
      {"[02:59:59.999000000] (+0.000000001)", "[02:00:00.002000000] (+0.003000000)"},
      {"[09:00:00.000000000] (+0.000000001)", "[09:00:00.003000000] (+0.000000007)"},
      {"[1361214076.999000000]", "[1361214077.002000000]"}};
  for (const auto& time : times) {
    const std::string text = LttngSwitch(time.first, 0, 1) + LttngSwitch(time.second, 1, 0);
    CHECK_MESSAGE(RunTimeOf(Ok(ReadBytes(text)), "t1") == 3ms, time.second);
  }
  CHECK(ErrorOf(ReadBytes(LttngSwitch("[00010517192764463]", 0, 1))) == Has{"--clock-cycles"});
}

TEST_CASE(
    "LTTng's priorities are offset, and its names and states may be printed in several ways") {
  const KernelEvent event =
      Scan(LttngEvent("[1.0]", "sched_switch",
                      R"(prev_comm = "\", next_tid = 9", prev_tid = 5, prev_prio = -51, )"
                      R"(prev_state = ( "TASK_UNINTERRUPTIBLE" : container = 2 ), )"
                      R"(next_comm = "b", next_tid = 6, next_prio = 39)"))
          .events.at(0);
  CHECK(std::tuple(event.task.name, event.task.priority) == std::tuple("\", next_tid = 9", 49));
  CHECK(std::tuple(event.second.tid, event.second.priority) == std::tuple(6, 139));
  CHECK(event.state == KernelEvent::State::kUninterruptible);

  const KernelEvent from_perf =
      Scan(
          R"([1.0] sched:sched_switch: { perf_ip = 0x0, perf_cpu = 3, prev_comm = "a", prev_pid = 5, )"
          R"(prev_prio = 9, prev_state = 0, next_comm = "b", next_pid = 6, next_prio = 120 })")
          .events.at(0);
  CHECK(std::tuple(from_perf.cpu, from_perf.task.tid, from_perf.task.priority) ==
        std::tuple(3, 5, 9));
}

TEST_CASE("LTTng's interrupt events show where a wake-up ran") {
  using enum KernelEvent::Context;
  std::string text = LttngSwitch("[1.0]", 0, 1);
  for (const char* name : {"irq_softirq_raise", "irq_softirq_entry", "timer_hrtimer_expire_entry",
                           "timer_hrtimer_expire_exit", "irq_softirq_exit"}) {
    text +=
        LttngEvent("[1.0]", name, "vec = 1") +
        LttngEvent("[1.0]", "sched_waking", R"(comm = "b", tid = 2, prio = 20, target_cpu = 0)");
  }
  std::vector<KernelEvent::Context> contexts;
  for (const KernelEvent& event : Scan(text).OfKind(KernelEvent::Kind::kWaking)) {
    CHECK(event.task.tid == 2);
    contexts.push_back(event.context);
  }
  CHECK(contexts == std::vector{kUnknown, kSoftInterrupt, kHardInterrupt, kSoftInterrupt, kTask});
}

TEST_CASE("LTTng's losses, damage, CPUs and machines are noticed") {
  const std::string text = LttngSwitch("[1.0]", 0, 1) + LttngSwitch("[1.1]", 0, 2, 2);
  const Workload workload = Ok(ReadBytes(
      "[warning] Tracer discarded 859 events between [1.0] and [1.1] in trace UUID d2\n" + text +
      "WARNING: Tracer discarded 1 event between [1.0] and [1.1] in trace \"box/kernel\"\n" +
      LttngSwitch("[1.2]", 1, 0).substr(0, 80)));
  CHECK(CountOf(workload, "lost_events") == 860);
  CHECK(CountOf(workload, "damaged_lines") == 1);
  CHECK(workload.machine.cpus == 2);
  std::string topology;
  for (const char* cpu : {"cpu_id = 0", "cpu_id = 2", "cpu_id = 4"})
    topology += LttngEvent("[1.0]", "lttng_statedump_cpu_topology", cpu);
  CHECK(Ok(ReadBytes(topology + text)).machine.cpus == 3);
  CHECK(ErrorOf(ReadBytes(text + absl::StrReplaceAll(text, {{"box", "guest"}}))) ==
        Has{":3: this event is from \"guest\""});
}

}  // namespace
}  // namespace plugsched
