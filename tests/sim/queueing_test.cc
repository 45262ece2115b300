// Response times and distributions, against the formulas of queueing theory and statistics.
#include <algorithm>
#include <cmath>

#include "framework/input/workload_reader.h"
#include "framework/model/draw.h"
#include "tests/support/scratch_file.h"
#include "tests/support/simulate.h"

namespace plugsched {
namespace {

double Milliseconds(Duration length) { return 1000 * Seconds(length); }
Near WithinPercent(double percent, double value) { return {value, value * percent / 100}; }

// Each server has a CPU of its own, and they share one queue.
LatencyHistogram ResponseTimesOf(int servers, const std::string& gap, const std::string& service,
                                 const std::string& duration) {
  const RunResult result =
      Run("round_robin", absl::StrCat(R"(
    arrivals = [{ name = "web", every = "exp )",
                                      gap, R"(", into = "q" }]
    task = [{ name = "server", count = )",
                                      servers, R"(, repeat = "forever", do = ["read q", "run )",
                                      service, R"(", "end web"] }]
    hz = 10
    machine.cpus = )",
                                      servers, "\nduration = '", duration, "'"));
  CHECK(result.findings.empty());
  return result.requests.at(0).response.All();
}

TEST_CASE("M/M/1: the response time is exponential, with mean 1 / (mu - lambda)") {
  const LatencyHistogram times = ResponseTimesOf(1, "2ms", "exp 1ms", "600s");
  CHECK(Milliseconds(times.Summary().mean) == WithinPercent(3, 2));
  for (const double percent : {50.0, 90.0, 99.0})
    CHECK(Milliseconds(times.Percentile(percent)) ==
          WithinPercent(3, -2 * std::log(1 - percent / 100)));
}

TEST_CASE("M/M/4: the mean and the tail follow Erlang's C formula") {
  constexpr double kServers = 4;
  constexpr double kLoad = 2.5;  // in CPUs; times are in mean service times, of 1 ms
  const double queued = std::pow(kLoad, 4) / 24 * kServers / (kServers - kLoad);
  const double waits = queued / (1 + kLoad + kLoad * kLoad / 2 + std::pow(kLoad, 3) / 6 + queued);
  const auto share_above = [&](double time) {
    const double spare = kServers - 1 - kLoad;
    return std::exp(-time) * (1 + waits / spare * (1 - std::exp(-time * spare)));
  };
  const LatencyHistogram times = ResponseTimesOf(4, "400us", "exp 1ms", "100s");
  CHECK(Milliseconds(times.Summary().mean) == WithinPercent(3, 1 + waits / (kServers - kLoad)));
  for (const double percent : {90.0, 99.0, 99.9}) {
    double time = 0;
    while (share_above(time) > 1 - percent / 100) time += 0.001;
    CHECK(Milliseconds(times.Percentile(percent)) == WithinPercent(3, time));
  }
}

TEST_CASE("M/G/1: the mean follows the Pollaczek-Khinchine formula") {
  // Each distribution has a mean of 1 ms. With it goes the mean of its square.
  const std::vector<std::pair<std::string, double>> services{
      {"1ms", 1},
      {"90% 500us, 10% 5.5ms", 0.9 * 0.25 + 0.1 * 30.25},
      {"lognormal mean 1ms sigma 0.8", std::exp(0.64)},
      {"pareto mean 1ms shape 5", 0.8 * 0.8 * 5 / 3}};
  constexpr double kRate = 0.4;
  for (const auto& [service, square] : services) {
    CHECK(Milliseconds(ResponseTimesOf(1, "2.5ms", service, "250s").Summary().mean) ==
          WithinPercent(3, 1 + kRate * square / (2 * (1 - kRate))));
  }
}

// Gives the lengths of many draws, in milliseconds, in ascending order.
struct Draws {
  explicit Draws(const std::string& length) {
    const Workload workload =
        Ok(ParseWorkload("task = [{ name = 't', do = ['run " + length + "'] }]", "test"));
    Random random(1);
    for (double& one : sorted)
      one = Milliseconds(Draw(workload.tasks[0].steps[0].span, workload, random));
    std::sort(sorted.data(), sorted.data() + sorted.size());
  }
  double At(double percent) const {
    return sorted[static_cast<size_t>(percent / 100 * static_cast<double>(sorted.size()))];
  }

  std::vector<double> sorted = std::vector<double>(100'000);
};

TEST_CASE("each distribution has the percentiles of its formula") {
  const Draws lognormal("lognormal median 2ms p99 20ms");
  CHECK(lognormal.At(1) == WithinPercent(4, 0.2));
  CHECK(lognormal.At(50) == WithinPercent(1, 2));
  CHECK(lognormal.At(99) == WithinPercent(4, 20));

  const Draws pareto("pareto min 1ms shape 2");
  CHECK(pareto.sorted.front() == Near(1, 0.001));
  CHECK(pareto.At(75) == WithinPercent(1, 2));
  CHECK(pareto.At(99) == WithinPercent(4, 10));

  // Of shape 1 and cut off at 4 ms, the share below x is (1 - 1 / x) / (1 - 1 / 4).
  const Draws bounded("pareto min 1ms shape 1 max 4ms");
  CHECK(bounded.At(50) == WithinPercent(1, 1.6));
  CHECK(bounded.sorted.back() == Near(3.995, 0.005));

  const Draws choice("99.5% 100 \u00b5s, 0% 1s, 0.5% 20 ms");
  CHECK(choice.At(99.4) == Near(0.1, 1e-9));
  CHECK(choice.At(99.6) == Near(20, 1e-9));
  CHECK(choice.sorted.back() == Near(20, 1e-9));
}

TEST_CASE("samples come from a file, as people save one") {
  const ScratchFile file(
      "\xef\xbb\xbfservice_us\r\n1000,\r\n\r\n\"2e3\"\r\n3 ms  # a miss\r\n4000.0004");
  const Draws draws("samples " + file.path() + " in us");
  for (const int quarter : {1, 2, 3, 4}) {
    CHECK(draws.At(25 * quarter - 24) == Near(quarter, 1e-9));
    CHECK(draws.At(25 * quarter - 1) == Near(quarter, 1e-9));
  }
}

TEST_CASE("e to a power is exact to six digits, and does not overflow") {
  for (const int power : {-20, -1, 0, 1, 20}) {
    CHECK(static_cast<double>(Random::TimesExp(1'000'000'000, power * Random::kOne, INT64_MAX)) ==
          Near(1e9 * std::exp(power), 1 + 1e3 * std::exp(power) * 2));
  }
  CHECK(Random::TimesExp(kLongestRun.count(), 400 * Random::kOne, 7) == 7);
  CHECK(Random::TimesExp(kLongestRun.count(), -400 * Random::kOne, 7) == 0);
}

}  // namespace
}  // namespace plugsched
