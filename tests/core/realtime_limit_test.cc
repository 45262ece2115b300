// The real-time limit: throttling under cfs and most plugins, and the fair server under eevdf.
#include "tests/core/timeline_text.h"

namespace plugsched {
namespace {

const TaskOptions kFifo{.policy = Policy{PS_POLICY_FIFO, 10}};

DriverOptions LinuxDefaults(int cpus = 1) {
  return {.machine = {.cpus = cpus}, .hz = 250, .realtime_limit = Bandwidth{950ms, 1s}};
}

std::string OrdinaryHogBesideFifoHog(const std::string& plugin, const DriverOptions& options) {
  Driver driver(plugin, options);
  driver.Create("fifo", kFifo);
  return StretchesUntil(driver, driver.Create("hog"), 3s);
}

TEST_CASE("the limit leaves an ordinary hog the end of each period") {
  CHECK(OrdinaryHogBesideFifoHog("cfs", LinuxDefaults()) == "952-1000 1952-2000 2948-3000");
  CHECK(OrdinaryHogBesideFifoHog("ule", LinuxDefaults()) == "952-1000 1952-2000 2948-3000");
  CHECK(OrdinaryHogBesideFifoHog("eevdf", LinuxDefaults()) == "950-1000 1950-2000 2950-3000");
}

TEST_CASE("nothing is limited without the key, or if the runtime is the whole period") {
  for (const char* plugin : {"cfs", "eevdf"}) {
    CHECK(OrdinaryHogBesideFifoHog(plugin, {}).empty());
    CHECK(OrdinaryHogBesideFifoHog(plugin, {.realtime_limit = Bandwidth{1s, 1s}}).empty());
  }
}

TEST_CASE("throttling stops a lone hog, although another CPU is idle, and the server does not") {
  Driver throttled("cfs", LinuxDefaults(2));
  CHECK(StretchesUntil(throttled, throttled.Create("fifo", kFifo), 1500ms) == "0-952 1000-1500");
  const TaskResult task = Ok(throttled.core().Finish()).tasks[0];
  CHECK(task.throttled == 48ms);
  CHECK(task.migrations == 0);

  Driver served("eevdf", LinuxDefaults());
  CHECK(StretchesUntil(served, served.Create("fifo", kFifo), 2500ms) == "0-2500");
}

TEST_CASE("a throttled task moves if it is barred from its CPU") {
  Driver driver("cfs", LinuxDefaults(2));
  const TaskId fifo = driver.Create("fifo", kFifo);
  driver.RunUntil(960ms);
  REQUIRE(driver.CpuOf(fifo) == kNoCpu);
  driver.Pin(fifo, {1});
  CHECK(driver.CpuOf(fifo) == 1);
}

TEST_CASE("deadline tasks use up the real-time quota, but are not stopped by it") {
  Driver driver("cfs", LinuxDefaults());
  const TaskId fifo = driver.Create("fifo", kFifo);
  const TaskId deadline =
      driver.Create("deadline", {.policy = Policy{PS_POLICY_DEADLINE, 0, {4ms, 20ms, 20ms}}});
  driver.RunUntil(1s);
  CHECK(driver.CpuTime(deadline) == 200ms);
  // At 952 ms, the deadline task has had 4 ms in each of 48 periods.
  CHECK(driver.CpuTime(fifo) == 952ms - 48 * 4ms);
}

TEST_CASE("the server stops when its task blocks, and leaves tasks alone that get their share") {
  Driver driver("eevdf", LinuxDefaults());
  const TaskId fifo = driver.Create("fifo", kFifo);
  const TaskId hog = driver.Create("hog");
  SUBCASE("the task blocks") {
    driver.RunUntil(960ms);
    REQUIRE(driver.Running() == "hog");
    driver.Block(hog);
    CHECK(StretchesUntil(driver, fifo, 3s) == "960-3000");
  }
  SUBCASE("the real-time task sleeps for a tenth of the time") {
    for (Time end = 900ms; end < 5s; end += 1s) {
      driver.RunUntil(end);
      driver.Sleep(fifo, 100ms);
    }
    CHECK(driver.CpuTime(fifo) == 5 * 900ms);
  }
}

TEST_CASE("a serving server goes ahead of a later deadline, and behind an earlier one") {
  Driver driver("eevdf", LinuxDefaults());
  driver.Create("fifo", kFifo);
  driver.Create("hog");
  driver.RunUntil(960ms);
  driver.Create("late", {.policy = Policy{PS_POLICY_DEADLINE, 0, {10ms, 2s, 2s}}});
  CHECK(driver.Running() == "hog");
  driver.Create("early", {.policy = Policy{PS_POLICY_DEADLINE, 0, {4ms, 100ms, 100ms}}});
  CHECK(driver.Running() == "early");
}

TEST_CASE("a new plugin gets its own kind of limit") {
  Driver driver("cfs", LinuxDefaults());
  const TaskId fifo = driver.Create("fifo", kFifo);
  driver.RunUntil(960ms);
  const auto no_attributes = [](TaskId) { return std::vector<AttributeValue>(); };
  REQUIRE(driver.core().HandOver(Ok(FindPlugin("eevdf")), {}, no_attributes).ok());
  CHECK(StretchesUntil(driver, fifo, 3s) == "960-3000");
  REQUIRE(driver.core().HandOver(Ok(FindPlugin("ule")), {}, no_attributes).ok());
  CHECK(StretchesUntil(driver, fifo, 4100ms) == "3000-3952 4000-4100");
}

}  // namespace
}  // namespace plugsched
