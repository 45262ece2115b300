// Nothing drops out of a figure: not a wait or a task that the end of the run cuts off, and not the
// wait for a first run.
#include "framework/model/measurement.h"
#include "tests/support/simulate.h"

namespace plugsched {
namespace {

Measurement Of(const RunResult& result, Metric metric, const std::vector<std::string>& tasks = {}) {
  return MeasurementOf(result, metric, TasksNamed(result, tasks));
}

std::string Shown(const RunResult& result, Metric metric,
                  const std::vector<std::string>& tasks = {}) {
  return FormatMeasurement(Of(result, metric, tasks), InfoOf(metric).unit);
}

// The sleeper wakes at 300, 600 and 900 ms, and then at 1.2 s behind the real-time hog.
TEST_CASE("a wake-up that is still waiting at the end counts as at least that long") {
  const RunResult result = Run("round_robin", R"(
    duration = "5s"
    task = [{ name = "sleeper", repeat = "forever", do = ["sleep 300ms"] },
            { name = "hog", start = "1s", policy = "fifo 1", do = ["run forever"] }])");
  const TaskResult& sleeper = TaskNamed(result, "sleeper");
  CHECK(sleeper.wake_latency.count == 4);
  CHECK(sleeper.wake_latency.unfinished == 1);
  CHECK(sleeper.unfinished_wait == 3800ms);
  CHECK(Shown(result, Metric::kLatencyMax) == "\u22653.80s");
  CHECK(Shown(result, Metric::kLatencyMean, {"sleeper"}) == "\u2265950ms");
  CHECK(Shown(result, Metric::kLongestWait) == "\u22653.80s");
  CHECK(Shown(result, Metric::kLatencyP50) == "0");
  CHECK(Of(result, Metric::kLatencyP50).flaw == Flaw::kStarved);
}

TEST_CASE("a task that is preempted for good has starved, although no wake-up waited") {
  const RunResult result = Run("round_robin", R"(
    duration = "5s"
    task = [{ name = "editor", do = ["sleep 900ms", "run 200ms"] },
            { name = "hog", start = "1s", policy = "fifo 1", do = ["run forever"] }])");
  CHECK(Of(result, Metric::kLatencyMax, {"editor"}).value == 0);
  CHECK(Of(result, Metric::kLatencyMax, {"editor"}).reason == Has{"starved editor"});
  CHECK(Shown(result, Metric::kFinish, {"editor"}) == "\u22655.00s");
  CHECK(Of(result, Metric::kReal, {"editor"}).flaw == Flaw::kUnfinished);
  CHECK(Shown(result, Metric::kReal, {"hog"}) == "4.00s");
  CHECK(Shown(result, Metric::kFinish, {"hog"}) == "-");
}

TEST_CASE("in a short run, a task has starved if it waited for the last fifth of the run") {
  const auto flaw_if_hog_starts_at = [](const std::string& start) {
    const RunResult result = Run("round_robin", R"(
      duration = "1s"
      task = [{ name = "editor", repeat = "forever", do = ["sleep 1ms", "run 1ms"] },
              { name = "hog", policy = "fifo 1", do = ["run forever"], start = ")" +
                                                    start + "\" }]");
    return Of(result, Metric::kLatencyP99, {"editor"}).flaw;
  };
  CHECK(flaw_if_hog_starts_at("790ms") == Flaw::kStarved);
  CHECK(flaw_if_hog_starts_at("810ms") == Flaw::kNone);
}

TEST_CASE("a wait includes the switch that ends it") {
  const RunResult result = Run("round_robin", R"(
    duration = "1s"
    machine.switch_cost = "1ms"
    task = [{ name = "a", repeat = "forever", do = ["sleep 10ms", "run 1ms"] }])");
  CHECK(TaskNamed(result, "a").longest_wait == 1ms);
  CHECK(TaskNamed(result, "a").start_latency == 1ms);
}

// The parent forks at 0 and keeps the CPU until 7 ms. The second child would start at 12 ms.
TEST_CASE("the time from a fork to the first run is measured") {
  const std::string tasks = R"(
    task = [{ name = "parent", do = ["fork child", "fork child", "run 7ms"] },
            { name = "child", count = 0, do = ["run 5ms"] }])";
  const RunResult whole = Run("round_robin", tasks);
  CHECK(Shown(whole, Metric::kStartLatencyMean, {"child"}) == "9.50ms");
  CHECK(Shown(whole, Metric::kStartLatencyMax, {"child"}) == "12.0ms");
  CHECK(whole.wake_latency.count == 0);
  CHECK(Shown(Run("round_robin", "duration = '10ms'" + tasks), Metric::kStartLatencyMax) ==
        "\u226510.0ms");
}

TEST_CASE("a group has not finished while more of its tasks are to come") {
  const auto finish = [](const std::string& parent) {
    return Shown(Run("round_robin",
                     "duration = '1s'\ntask = [{ name = 'child', count = 0, do = ['run 5ms'] }, "
                     "{ name = 'parent', do = [" +
                         parent + "] }]"),
                 Metric::kFinish, {"child"});
  };
  CHECK(finish("'fork child', 'sleep 2s', 'fork child'") == "\u22651.00s");
  CHECK(finish("'fork child', 'sleep 2s'") == "5.00ms");
}

TEST_CASE("a run is unfinished only if its duration cut off work that would have ended it") {
  const auto unfinished = [](const std::string& top, const std::string& other) {
    return Run("round_robin",
               top + "\ntask = [{ name = 'job', do = ['run 1s'] }, { name = 'other', do = ['" +
                   other + "'] }]")
        .unfinished;
  };
  CHECK(unfinished("duration = '1500ms'", "run 1s"));
  CHECK(unfinished("duration = '1500ms'\nuntil = 'job'", "run forever"));
  CHECK_FALSE(unfinished("duration = '1500ms'", "run forever"));
  CHECK_FALSE(unfinished("duration = '3s'", "run 1s"));
  CHECK_FALSE(unfinished("until = 'job'", "run 9s"));
}

}  // namespace
}  // namespace plugsched
