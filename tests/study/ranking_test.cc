#include "framework/study/ranking.h"

#include <cmath>
#include <functional>
#include <numeric>

#include "framework/model/random.h"
#include "framework/study/seed_budget.h"
#include "framework/study/verdict.h"
#include "tests/support/testing.h"

namespace plugsched {
namespace {

using Outcome = Difference::Outcome;
using Distribution = std::function<double(Random&)>;

double Uniform(Random& random) {
  return static_cast<double>(random.Between(1, 1 << 30)) / (1 << 30);
}

// These have a mean of 1.
double Narrow(Random& random) { return 0.7 + 0.6 * Uniform(random); }
double Exponential(Random& random) { return -std::log(Uniform(random)); }
double Pareto(Random& random) { return std::pow(Uniform(random), -1 / 1.5) / 3; }
double Coin(Random& random) { return Uniform(random) < 0.5 ? 0 : 2; }
double RareStall(Random& random) { return Uniform(random) < 0.1 ? 9.1 : 0.1; }

std::vector<uint64_t> Seeds(size_t count) {
  std::vector<uint64_t> seeds(count);
  std::iota(seeds.begin(), seeds.end(), 1);
  return seeds;
}

// Ranks schedulers whose figures are draws from `noise`, scaled by their true means.
Ranking RankDraws(const std::vector<double>& means, const Distribution& noise,
                  const std::vector<int>& rounds, Random& random) {
  std::vector<Placing> placings(means.size());
  Ranking ranking;
  for (const int seeds : rounds) {
    for (size_t i = 0; i < means.size(); ++i) {
      placings[i].name = std::to_string(i);
      while (std::ssize(placings[i].runs) < seeds)
        placings[i].runs.push_back({means[i] * noise(random)});
    }
    ranking = Ranking::Of(Goal::Of(Metric::kSwitches), Seeds(seeds), placings,
                          {.rankings = static_cast<double>(rounds.size())});
    if (ranking.IsSettled()) break;
  }
  return ranking;
}

Placing Steady(const std::string& name, const Measurement& run, size_t runs = 20) {
  return {name, std::vector(runs, run)};
}

Ranking RankLatency(const std::vector<Placing>& placings) {
  return Ranking::Of(Goal::Of(Metric::kLatencyP99, "editor"), Seeds(placings.front().runs.size()),
                     placings, {});
}

TEST_CASE("a spread is a mean and a sample standard deviation") {
  const Spread spread = Spread::Of({2, 4, 6}).value_or(Spread());
  CHECK(spread.mean == 4);
  CHECK(spread.deviation == 2);
  CHECK_FALSE(Spread::Of({1, std::nullopt}).has_value());
}

// The differences are 1, 2 and 3, whose standard error is 1 / sqrt(3). Tables of Student's t give
// 4.303 for two degrees of freedom.
TEST_CASE("an interval is Student's, on the differences within pairs") {
  const std::vector<double> first{100, 200, 300};
  const Difference three = PairedDifference(first, std::vector<double>{101, 202, 303}, 0.1, 1);
  CHECK(three.mean == 2);
  CHECK(three.high == Near(2 + 4.303 / std::sqrt(3), 0.001));
  CHECK(three.low == Near(2 - 4.303 / std::sqrt(3), 0.001));
  CHECK(three.outcome == Outcome::kUndecided);
  CHECK(PairedDifference(first, std::vector<double>{101, 202, 303}, 5, 1).outcome ==
        Outcome::kSame);
  CHECK(PairedDifference(first, std::vector<double>{111, 212, 313}, 5, 1).outcome ==
        Outcome::kHigher);
  CHECK(PairedDifference(first, std::vector<double>{89, 188, 287}, 5, 1).outcome ==
        Outcome::kLower);

  // The standard error of 1, 2, 3, 4 and 5 is 1 / sqrt(2), and t is 4.604 at 99%, which is 95%
  // shared by five comparisons.
  const Difference five =
      PairedDifference(std::vector<double>(5), std::vector<double>{1, 2, 3, 4, 5}, 0, 5);
  CHECK(five.high == Near(3 + 4.604 / std::sqrt(2), 0.001));
}

TEST_CASE("equal schedulers are called different at most 5% of the time") {
  constexpr int kTrials = 200;
  Random random(1);
  for (const Distribution noise : {Narrow, Exponential, Pareto, Coin, RareStall}) {
    for (const size_t schedulers : {2, 6}) {
      for (const std::vector<int>& rounds : {std::vector{5}, Rounds(kFirstRoundSeeds, 80)}) {
        int different = 0;
        for (int trial = 0; trial < kTrials; ++trial)
          different += RankDraws(std::vector<double>(schedulers, 100), noise, rounds, random)
                               .HasRealDifference()
                           ? 1
                           : 0;
        CAPTURE(schedulers);
        CAPTURE(rounds);
        // At a true rate of 5%, the count is above 20 less than once in 800 times.
        CHECK(different <= (rounds.size() == 1 ? 20 : kTrials / 20));
      }
    }
  }
}

// A single run varies by 17%, so the gap is less than half the noise in a pair of runs.
TEST_CASE("a true gap of 10% is found, and its interval holds the true gap") {
  constexpr int kTrials = 200;
  Random random(2);
  int found = 0;
  int covered = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const Ranking ranking =
        RankDraws({100, 110}, Narrow, Rounds(kFirstRoundSeeds, kDefaultMaxSeeds), random);
    const Placing& slower = ranking.PlacingOf("1");
    const Difference gap = slower.difference.value_or(Difference());
    found += slower.standing == Standing::kWorse ? 1 : 0;
    covered += gap.low <= 10 && 10 <= gap.high ? 1 : 0;
  }
  CHECK(found >= kTrials * 95 / 100);
  CHECK(covered >= kTrials * 95 / 100);
}

TEST_CASE("one huge value neither hides a steady gap nor is ignored") {
  std::vector<double> gaps(20, 10);
  gaps[7] = 1e6;
  CHECK(PairedDifference(std::vector<double>(20), gaps, 1, 1).outcome == Outcome::kHigher);
  gaps[7] = -150;
  CHECK(PairedDifference(std::vector<double>(20), gaps, 1, 1).outcome == Outcome::kUndecided);
}

TEST_CASE("a verdict has three outcomes, and names ties") {
  CHECK(
      RankingVerdict(
          RankLatency({Steady("a", {9e6}), Steady("b", {1e6}), Steady("c", {1.01e6})})) ==
      "Best for wake latency p99 of editor: b and c (tied), with 1.00ms to 1.01ms. Worst: a, with "
      "9.00ms, which is worse by 8.00ms in every run.");
  CHECK(RankingVerdict(RankLatency({Steady("a", {5e6}), Steady("b", {5.05e6})})) ==
        "There is no real difference in wake latency p99 of editor: all give 5.00ms to 5.05ms, the "
        "same to within 2%.");
  CHECK(RankingVerdict(RankLatency({Steady("a", {2e3}), Steady("b", {9e3})})) ==
        Has{"the same to within 20.0us"});
  const Ranking two_runs = RankLatency({Steady("a", {1e6}, 2), Steady("b", {9e6}, 2)});
  CHECK_FALSE(two_runs.HasRealDifference());
  CHECK(RankingVerdict(two_runs) == Has{"2 runs each are not enough to tell"});
}

TEST_CASE("a flawed run never wins, but one such run does not prove a scheduler worse") {
  const Measurement starved{0, false, Flaw::kStarved, "starved editor"};
  const Ranking always = RankLatency({Steady("a", starved), Steady("b", {5e6})});
  CHECK(RankingVerdict(always) ==
        "Best for wake latency p99 of editor: b, with 5.00ms. a starved editor, on every seed.");
  Placing once = Steady("a", {1e6});
  once.runs[2] = starved;
  const Ranking unlucky = RankLatency({once, Steady("b", {5e6})});
  CHECK_FALSE(unlucky.HasRealDifference());
  CHECK(RankingVerdict(unlucky) ==
        "Only b can be ranked on wake latency p99 of editor, with 5.00ms. a starved editor, on "
        "seed 3.");
}

TEST_CASE("seeds are added in rounds, within a budget") {
  CHECK(Rounds(20, 200) == std::vector{20, 40, 80, 200});
  CHECK(Rounds(20, 25) == std::vector{25});
  CHECK(AffordableSeeds(1ms, false) == 200);
  CHECK(AffordableSeeds(200ms, false) == 50);
  CHECK(AffordableSeeds(1min, false) == 1);
  CHECK(AffordableSeeds(1min, true) == 10);
}

TEST_CASE("a mean that one bad run has multiplied does not share the first rank") {
  using Runs = std::vector<Measurement>;
  std::vector<Placing> placings{
      {"steady", Runs(20, {100.0})}, {"spiky", Runs(20, {100.0})}, {"slow", Runs(20, {200.0})}};
  placings[1].runs[7].value = 10'000;
  const Ranking ranking = Ranking::Of(Goal::Of(Metric::kSwitches), Seeds(20), placings, {});
  CHECK(ranking.PlacingOf("spiky").standing == Standing::kUndecided);
  CHECK(ranking.PlacingOf("spiky").rank == 2);
  CHECK(ranking.PlacingOf("slow").standing == Standing::kWorse);
}

}  // namespace
}  // namespace plugsched
