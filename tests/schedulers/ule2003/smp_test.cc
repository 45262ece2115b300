// The three snapshots on several CPUs: pull, push and who is told.
#include "schedulers/ule2003/thread.h"
#include "tests/schedulers/freebsd/stories.h"

namespace plugsched::ule2003 {
namespace {

DriverOptions TwoCpus(const std::vector<std::string>& tunables) {
  return {.machine = {.cpus = 2}, .tunables = tunables};
}

// Hogs that start on the given CPUs and are then free to move.
void Load(Driver& driver, const std::vector<int>& hogs_on) {
  std::vector<TaskId> hogs;
  for (Cpu cpu = 0; cpu < std::ssize(hogs_on); ++cpu) {
    for (int i = 0; i < hogs_on[cpu]; ++i) hogs.push_back(driver.Create("hog", {.cpus = {cpu}}));
  }
  driver.Settle();
  for (const TaskId hog : hogs) driver.Pin(hog, {0, 1});
}

std::string AfterOnePush(const std::vector<int>& loads, const std::vector<std::string>& tunables) {
  Driver driver("ule2003", TwoCpus(tunables));
  Load(driver, loads);
  driver.RunUntil(1001ms);
  return driver.core().DumpPlugin();
}

TEST_CASE("a push moves half the difference, which November reckons one less") {
  CHECK(AfterOnePush({6, 1}, {}) == Has("CPU 1 load 3"));
  CHECK(AfterOnePush({6, 1}, {"snapshot=june"}) == Has("CPU 1 load 4"));
  CHECK(AfterOnePush({2, 1}, {}) == Has("CPU 1 load 1"));
  CHECK(AfterOnePush({2, 1}, {"snapshot=june"}) == Has("CPU 1 load 2"));
}

TEST_CASE("without a push, five servers on one CPU and one on the other stay so") {
  CHECK(AfterOnePush({5, 1}, {"snapshot=january"}) == Has("CPU 1 load 1"));
  CHECK(AfterOnePush({5, 1}, {"push=off"}) == Has("CPU 1 load 1"));
  CHECK(AfterOnePush({5, 1}, {"snapshot=january", "push=on"}) == Has("CPU 1 load 3"));
}

TEST_CASE("a CPU that runs out of work pulls") {
  for (const char* snapshot : {"snapshot=january", "snapshot=june", "snapshot=november"}) {
    for (const bool pull : {true, false}) {
      Driver driver("ule2003", TwoCpus({snapshot, sdk::Text("pull=", pull)}));
      const TaskId leaver = driver.Create("leaver", {.cpus = {1}});
      Load(driver, {2, 0});
      driver.Exit(leaver);
      CHECK(driver.Running(1) == (pull ? "hog" : "idle"));
    }
  }
}

TEST_CASE("a child goes to an idle CPU at once in November, and at the next tick before") {
  for (const std::string month : {"january", "june", "november"}) {
    Driver driver("ule2003", TwoCpus({"snapshot=" + month}));
    const TaskId parent = driver.Create("parent");
    driver.RunFor(1ms);
    driver.Fork(parent, "child");
    CHECK(driver.Running(1) == (month == "november" ? "child" : "idle"));
    driver.RunUntil(AfterTick(1, kStatHz));
    CHECK(driver.Running(1) != "idle");
  }
}

TEST_CASE("in June a thread that is woken for an idle CPU waits for that CPU's tick") {
  Driver driver("ule2003", TwoCpus({"snapshot=june"}));
  const TaskId client = driver.Create("client", {.cpus = {0}});
  const TaskId server = driver.Create("server", {.cpus = {1}});
  driver.Block(server, PS_SLEEP_SOCKET);
  driver.Pin(server, {0, 1});
  driver.RunFor(1ms);
  driver.Wake(server, {client});
  driver.Block(client, PS_SLEEP_SOCKET);
  CHECK(driver.Running(0) == "idle");
  CHECK(driver.Running(1) == "idle");
  CHECK(driver.Reasons().back() == Has("will not look until its next tick"));
  driver.RunUntil(AfterTick(1, kStatHz));
  CHECK(driver.Running(1) == "server");
}

TEST_CASE("a round trip between CPUs takes two ticks in June, and no time in November") {
  const std::string workload = R"(
    machine.cpus = 2
    task = [
      { name = "client", cpus = [0], repeat = 128, do = ["run 100us", "write ask", "read answer"] },
      { name = "server", cpus = [1], repeat = 128, do = ["read ask", "run 100us", "write answer"] }]
  )";
  CHECK(Seconds(Run("ule2003", workload, {"snapshot=june"}).elapsed) == Near(2, 0.01));
  CHECK(Run("ule2003", workload).elapsed == 128 * 200us);
}

TEST_CASE("without stealing, a child stays where the fork put it") {
  const auto home_of_child = [](const std::string& placement) {
    Driver driver("ule2003",
                  {.machine = {.cpus = 3},
                   .tunables = {"snapshot=january", "pull=off", "placement=" + placement}});
    driver.Create("resident", {.cpus = {0}});
    const TaskId parent = driver.Create("parent", {.cpus = {1}});
    const TaskId child = driver.Fork(parent, "child", {.cpus = {0, 1, 2}});
    driver.RunFor(3s);
    return driver.StateOf<Thread>(child).home;
  };
  CHECK(home_of_child("cpu0") == 0);
  CHECK(home_of_child("parent") == 1);
  CHECK(home_of_child("least_loaded") == 2);
}

}  // namespace
}  // namespace plugsched::ule2003
