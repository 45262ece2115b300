#include "framework/study/closeness.h"

#include "framework/study/kernel_check.h"
#include "tests/support/testing.h"

namespace plugsched {
namespace {

using Verdict = Closeness::Verdict;

// A run of 10 s on one CPU, with one task that sleeps whenever it neither runs nor waits.
RunResult RunWith(Duration run, Duration wait, LatencySummary latency = {}) {
  RunResult result{.cpus = 1, .elapsed = 10s};
  result.tasks = {{.name = "task", .run = run, .wait = wait, .sleep = 10s - run - wait}};
  result.groups = {{"task", latency}};
  return result;
}

Verdict VerdictOn(const RunResult& kernel, const RunResult& model) {
  return ClosenessOf(kernel, model, {.outsiders = 0s}).verdict;
}

TEST_CASE("a share is close within half a point and 3% of the model's") {
  const RunResult model = RunWith(5s, 1s);  // 50%, with a tolerance of 2 points
  CHECK(VerdictOn(RunWith(5190ms, 1s), model) == Verdict::kClose);
  CHECK(VerdictOn(RunWith(4810ms, 1s), model) == Verdict::kClose);
  CHECK(VerdictOn(RunWith(5210ms, 1s), model) == Verdict::kFar);
  CHECK(ClosenessLine(ClosenessOf(RunWith(4700ms, 1s), model, {.outsiders = 0s})) ==
        "Far: the kernel is within the tolerance on 1 of 2 figures. The farthest is the %CPU of "
        "task, with 47.0% against the model's 50.0%.");
}

TEST_CASE("a wait is close within 1 ms and 3% of the tasks' lifetimes") {
  CHECK(VerdictOn(RunWith(5s, 1300ms), RunWith(5s, 1s)) == Verdict::kClose);
  CHECK(VerdictOn(RunWith(5s, 1302ms), RunWith(5s, 1s)) == Verdict::kFar);
}

TEST_CASE("a mean latency is close within 200 us and a quarter, and needs 50 samples") {
  const auto with_mean = [](Duration mean, int64_t count) {
    return RunWith(5s, 1s, {.count = count, .mean = mean, .p99 = 50 * mean});
  };
  CHECK(VerdictOn(with_mean(2690us, 50), with_mean(2ms, 50)) == Verdict::kClose);
  CHECK(VerdictOn(with_mean(2710us, 50), with_mean(2ms, 50)) == Verdict::kFar);
  CHECK(VerdictOn(with_mean(2710us, 49), with_mean(2ms, 50)) == Verdict::kClose);
}

TEST_CASE("the shares of a group's unequal tasks are compared too") {
  const auto pair_with = [](Duration strong) {
    RunResult result = RunWith(strong, 10s - strong);
    result.tasks.push_back({.name = "weak", .nice = 5, .run = 10s - strong, .wait = strong});
    return result;
  };
  CHECK(VerdictOn(pair_with(7600ms), pair_with(7500ms)) == Verdict::kClose);
  CHECK(ClosenessLine(ClosenessOf(pair_with(5s), pair_with(7500ms), {.outsiders = 0s})) ==
        "Far: the kernel is within the tolerance on 2 of 4 figures. The farthest is the %CPU of "
        "task (nice 5), with 50.0% against the model's 25.0%.");
}

TEST_CASE("tasks that only the model started are far") {
  RunResult kernel = RunWith(5s, 1s);
  kernel.tasks.clear();
  CHECK(VerdictOn(kernel, RunWith(5s, 1s)) == Verdict::kFar);
}

TEST_CASE("a disturbed, short or broken run is neither close nor far") {
  RunResult run = RunWith(5s, 1s);
  const auto obstacle = [&](const Disturbance& disturbance) {
    const Closeness closeness = ClosenessOf(run, RunWith(9s, 1s), disturbance);
    CHECK((closeness.verdict == Verdict::kUnknown) == !closeness.obstacle.empty());
    return closeness.obstacle;
  };
  CHECK(obstacle({.outsiders = 190ms, .stalled = 190ms, .arrival_delay = 190us}).empty());
  CHECK(obstacle({.outsiders = 210ms}) == Has{"other processes took 2.1%"});
  CHECK(obstacle({}) == Has{"could not be measured"});
  CHECK(obstacle({.outsiders = 0s, .stalled = 210ms}) == Has{"for 210ms no task ran"});
  CHECK(obstacle({.outsiders = 0s, .arrival_delay = 210us}) == Has{"delivered 210us late"});
  run.elapsed = 999ms;
  CHECK(obstacle({.outsiders = 0s}) == Has{"too short"});
  run.cut_short = true;
  CHECK(obstacle({.outsiders = 0s}) == Has{"cut short"});
}

}  // namespace
}  // namespace plugsched
