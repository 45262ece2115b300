#include <algorithm>

#include "framework/model/latency.h"
#include "framework/model/machine.h"
#include "framework/model/metric.h"
#include "framework/model/random.h"
#include "framework/model/setting.h"
#include "tests/support/testing.h"

namespace plugsched {
namespace {

TEST_CASE("durations are read exactly, as people type them") {
  CHECK(Ok(ParseDuration("2.3ms")) == 2300us);
  CHECK(Ok(ParseDuration(" 1.5 MS ")) == 1500us);
  CHECK(Ok(ParseDuration("700\u00b5s")) == 700us);
  CHECK(Ok(ParseDuration("700\u00a0\u03bcs")) == 700us);
  CHECK(Ok(ParseDuration(".5s")) == 500ms);
  CHECK(Ok(ParseDuration("1.5min")) == 90s);
  CHECK(Ok(ParseDuration("0")) == 0s);
  CHECK(FormatDuration(1'050'000ns) == "1.05ms");
  CHECK(FormatRoughly(22'496ms) == "22.50s");
}

TEST_CASE("a duration that is unclear is refused with the cause") {
  CHECK(ErrorOf(ParseDuration("5")) == Has{"no unit"});
  CHECK(ErrorOf(ParseDuration("5m")) == Has{"unknown unit"});
  CHECK(ErrorOf(ParseDuration("1,5ms")) == Has{"comma"});
  CHECK(ErrorOf(ParseDuration("-1ms")) == Has{"negative"});
  CHECK(ErrorOf(ParseDuration("0.5ns")) == Has{"finer"});
  CHECK(ErrorOf(ParseDuration("99999999999999999999h")) == Has{"limit"});
  CHECK(ErrorOf(ParseDuration("1.2.3s")) == Has{"not a number"});
}

TEST_CASE("an unknown name gets the nearest valid one, or the list") {
  CHECK(Unknown("step", "slep", {"run", "sleep"}) ==
        R"(unknown step "slep"; did you mean "sleep"?)");
  CHECK(Unknown("x", "uel", {"4bsd", "ule"}) == Has{"\"ule\"?"});
  CHECK(Unknown("x", "zzz", {"a", "b"}) == Has{"use one of a, b"});
}

TEST_CASE("text cannot steer a terminal") {
  CHECK(Printable("a\033[31m\n\xff\u009b\u00e9") == "a\\x1b[31m\\x0a\\xff\\u009b\u00e9");
}

TEST_CASE("tunables are typed and ranged") {
  const Tunable slice{.unit = "ms", .min = 1, .max = 1000};
  CHECK(Ok(slice.Parse("25")) == 25);
  CHECK(Ok(slice.Parse("0.2s")) == 200);
  CHECK(ErrorOf(slice.Parse("1500us")) == Has{"not a whole number of ms"});
  CHECK(ErrorOf(slice.Parse("0")) == Has{"out of range; use 1..1000 ms"});
  CHECK(Ok(Tunable{.type = PS_TUNABLE_FLAG, .max = 1}.Parse("on")) == 1);
  CHECK(Ok(Tunable{.type = PS_TUNABLE_CHOICE, .choices = {"pb", "eb"}, .max = 1}.Parse("EB")) == 1);
}

TEST_CASE("latency percentiles are within 2% of the exact ones") {
  Random random(1);
  LatencyHistogram histogram;
  std::vector<Duration> samples;
  for (int i = 0; i < 5000; ++i) {
    samples.emplace_back(i % 5 == 0 ? 0 : random.Between(1, int64_t{1} << (i % 40)));
    histogram.Add(samples.back());
  }
  std::ranges::sort(samples);
  for (int percent = 1; percent <= 100; ++percent) {
    const double exact = Seconds(samples[50 * percent - 1]);
    CHECK(Seconds(histogram.Percentile(percent)) == Near(exact, 0.02 * exact));
  }
  CHECK(histogram.Summary().max == samples.back());
}

TEST_CASE("random numbers are SplitMix64's, and have the distributions asked for") {
  CHECK(Random(0).Next() == 0xe220a8397b1dcdaf);
  Random random(7);
  constexpr int kDraws = 100'000;
  double uniform = 0;
  double exponential = 0;
  double beyond_mean = 0;
  for (int i = 0; i < kDraws; ++i) {
    uniform += static_cast<double>(random.Between(10, 20));
    const auto draw = static_cast<double>(random.Exponential(1'000'000));
    exponential += draw;
    beyond_mean += draw > 1e6 ? 1 : 0;
  }
  CHECK(uniform / kDraws == Near(15, 0.05));
  CHECK(exponential / kDraws == Near(1e6, 1.5e4));
  CHECK(beyond_mean / kDraws == Near(0.3679, 0.006));  // 1/e
  CHECK(random.Branch(3).Next() == Random(7).Branch(3).Next());
}

TEST_CASE("a machine nests cores in caches in nodes, and rates CPUs against the fastest") {
  const Topology topology = Machine{.cpus = 6,
                                    .cpus_per_core = 2,
                                    .cpus_per_node = 4,
                                    .speeds = {500'000, 500'000, 2'000'000, 1, 1, 1}}
                                .Layout();
  CHECK(topology[3].core == 1);
  CHECK(topology[3].cache == 0);
  CHECK(topology[4].cache == 1);
  CHECK(topology[4].node == 1);
  CHECK(topology[0].capacity == 256);
  CHECK(topology[2].capacity == 1024);
}

TEST_CASE("metrics follow their definitions") {
  const RunResult result{
      .cpus = 2,
      .elapsed = 10s,
      .tasks = {{.name = "w.0", .end = 4s, .run = 4s},
                {.name = "w.1", .end = 8s, .run = 4s, .wait = 4s},
                {.name = "late", .group = 1, .start = 5s, .run = 1s, .sleep = 4s}},
      .groups = {{"w"}, {"late"}}};
  const auto measure = [&](Metric metric, const std::vector<std::string>& names) {
    return Measure(result, metric, TasksNamed(result, names)).value_or(-1);
  };
  CHECK(measure(Metric::kFinish, {"w"}) == 8e9);
  CHECK(measure(Metric::kFirstFinish, {"w"}) == 4e9);
  CHECK(measure(Metric::kFinish, {}) == -1);
  CHECK(measure(Metric::kShare, {"w"}) == 100);
  CHECK(measure(Metric::kShare, {"w.1"}) == 50);
  CHECK(measure(Metric::kShare, {"late"}) == 20);
  CHECK(measure(Metric::kUtilisation, {}) == 45);
  CHECK(measure(Metric::kFairness, {"w"}) == Near(1.5 * 1.5 / (2 * 1.25), 1e-12));
  CHECK(measure(Metric::kLatencyP99, {}) == -1);
  for (const MetricInfo& info : AllMetrics()) CHECK(InfoOf(info.metric).name == info.name);
}

}  // namespace
}  // namespace plugsched
