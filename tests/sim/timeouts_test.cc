// Tests the waits that have a timeout.
#include "tests/support/simulate.h"

namespace plugsched {
namespace {

// Each task has a CPU to itself.
RunResult WaiterAndPartner(const std::string& waiter, const std::string& partner) {
  return Run("round_robin", "machine.cpus = 2\ntask = [{ name = 'waiter', do = [" + waiter +
                                "] }, { name = 'partner', do = [" + partner + "] }]");
}

TEST_CASE("a wait gives up at its timeout, unless it is served first") {
  for (const auto& [wait, serve] :
       {std::pair{"'take x", "'post x'"}, {"'read x", "'write x'"}, {"'wait x", "'signal x'"}}) {
    INFO(wait);
    const std::string waiter = std::string(wait) + " timeout 7ms', 'run 1ms'";
    CHECK(EndOf(WaiterAndPartner(waiter, std::string("'run 3ms', ") + serve), "waiter") == 4ms);
    CHECK(EndOf(WaiterAndPartner(waiter, std::string("'run 30ms', ") + serve), "waiter") == 8ms);
  }
}

TEST_CASE("a wait that retries does its chore after each timeout, until it is served") {
  for (const auto& [wait, serve] :
       {std::pair{"'take x", "'post x'"}, {"'read x", "'write x'"}, {"'wait x", "'signal x'"}}) {
    INFO(wait);
    // It times out at 7, 15 and 23 ms.
    const RunResult result = WaiterAndPartner(std::string(wait) + " timeout 7ms retry 1ms'",
                                              std::string("'run 30ms', ") + serve);
    CHECK(EndOf(result, "waiter") == 30ms);
    CHECK(TaskNamed(result, "waiter").run == 3ms);
    CHECK(TaskNamed(result, "waiter").wake_latency.count == 4);
  }
}

TEST_CASE("the timeout of an earlier wait does not end a later wait") {
  const std::string posts = "'run 1ms', 'post x', 'run 20ms', 'post x'";
  CHECK(EndOf(WaiterAndPartner("'take x timeout 5ms', 'take x'", posts), "waiter") == 21ms);
  CHECK(EndOf(WaiterAndPartner("'take x timeout 5ms', 'sleep 9ms'", posts), "waiter") == 10ms);
  CHECK(EndOf(WaiterAndPartner("'take x timeout 5ms', 'take x timeout 5ms'", posts), "waiter") ==
        6ms);
  CHECK(EndOf(WaiterAndPartner("'take x timeout 9ms', 'take x timeout 2ms'", posts), "waiter") ==
        3ms);
}

TEST_CASE("a timeout of 0 never sleeps, so with retry it is a busy wait") {
  const std::string partner = "'run 10ms', 'post x'";
  CHECK(EndOf(WaiterAndPartner("'take x timeout 0'", partner), "waiter") == 0ms);
  const RunResult result = WaiterAndPartner("'take x timeout 0 retry 3ms'", partner);
  CHECK(TaskNamed(result, "waiter").run == 12ms);
  CHECK(TaskNamed(result, "waiter").sleep == 0ms);
}

TEST_CASE("a wait on a condition gets its mutex back before it gives up") {
  CHECK(EndOf(WaiterAndPartner("'lock m', 'wait x m timeout 5ms', 'unlock m'",
                               "'run 1ms', 'lock m', 'run 8ms', 'unlock m', 'run 9ms', 'signal x'"),
              "waiter") == 9ms);
}

TEST_CASE("tasks that retry for ever are deadlocked, but tasks that give up are not") {
  const auto both = [](const std::string& timeout) {
    return WaiterAndPartner("'take x " + timeout + "', 'post y'",
                            "'take y " + timeout + "', 'post x'");
  };
  CHECK(both("timeout 3h").findings.empty());
  CHECK(both("timeout 3h").elapsed == 3h);
  CHECK(both("timeout 1ms retry").cut_short);
  CHECK(both("timeout 0 retry 1s").cut_short);
}

TEST_CASE("a task that cannot get its mutex back after a wait is deadlocked") {
  for (const std::string pause : {"1ms", "9ms"}) {
    CHECK(WaiterAndPartner(
              "'lock m', 'wait x m timeout 5ms', 'unlock m', 'post s'",
              "'run 1ms', 'lock m', 'run " + pause + "', 'signal x', 'take s', 'unlock m'")
              .cut_short);
  }
}

TEST_CASE("a timeout that makes no sense is refused") {
  const auto error = [](const std::string& step) {
    return ErrorOf(TryRun("round_robin", "task = [{ name = 't', do = ['" + step + "'] }]"));
  };
  CHECK(error("take x timeout 0 retry") == Has{"above 0"});
  CHECK(error("wait x timeout 0 retry 1ms") == Has{"forgets its signals"});
  CHECK(error("take x poll 1ms timeout 5ms") == Has{"cannot have a timeout"});
  CHECK(error("read x 2 timeout 5ms") == Has{"one item"});
  CHECK(error("take x timeout") == Has{"take slots timeout 7ms"});
}

}  // namespace
}  // namespace plugsched
