// Tests each kind of step. Unless a test is about scheduling, it has so many CPUs that the
// scheduler makes no difference.
#include "tests/support/simulate.h"

namespace plugsched {
namespace {

RunResult Play(const std::string& workload) { return Run("round_robin", workload); }

TEST_CASE("a task's life is its runs and sleeps, and loops count finished passes") {
  const RunResult result = Play(R"(
    task = [{ name = "t", start = "5ms", repeat = 3, do = ["run 400us", "disk 7.6ms", "sleep 1ms"] }])");
  const TaskResult& task = result.tasks.front();
  CHECK(task.start == 5ms);
  CHECK(result.elapsed == 32ms);
  CHECK(task.run == 1200us);
  CHECK(task.loops == 3);
  CHECK(task.dispatches == 7);
  CHECK(task.wake_latency.count == 6);
}

TEST_CASE("nothing happens at the duration itself, and the run lasts until then") {
  const RunResult result = Play(R"(
    duration = "10ms"
    machine.cpus = 3
    task = [{ name = "just", do = ["run 10ms"] }, { name = "early", do = ["run 1ms"] },
            { name = "never", start = "10ms", do = ["run 1ms"] }])");
  CHECK(result.elapsed == 10ms);
  CHECK(result.tasks.size() == 2);
  CHECK_FALSE(TaskNamed(result, "just").end.has_value());
  CHECK(result.warnings.front() == Has{"before the start of 1 task"});
}

TEST_CASE("loops nest") {
  CHECK(Play(R"(
    [[task]]
    name = "t"
    repeat = 2
    do = ["run 1ms", { repeat = 3, do = [{ repeat = 4, do = ["run 10ms"] }, "sleep 100ms"] }]
  )")
            .elapsed == 2 * (1ms + 3 * (4 * 10ms + 100ms)));
}

TEST_CASE("run is work, but spin goes by the clock") {
  const RunResult result = Play(R"(
    task = [{ name = "spinner", do = ["spin 95ms"] }, { name = "worker", do = ["run 100ms"] }])");
  CHECK(EndOf(result, "spinner") == 100ms);  // its first turn after the time is up
  CHECK(TaskNamed(result, "spinner").run == 50ms);
}

TEST_CASE("an overrun period is forgiven, or caught up with") {
  const auto play = [](const std::string& period) {
    const std::string short_job = "'run 10ms', '" + period + "', ";
    return Play("task = [{ name = 't', do = [" + short_job + "'run 35ms', '" + period + "', " +
                short_job + short_job + "] }]")
        .tasks.front();
  };
  // Jobs start at 0, 20, 55, 75 and then 95; or at 0, 20, 55, 65 and then 80.
  CHECK(play("period 20ms").end == Time(95ms));
  CHECK(play("period 20ms").missed_periods == 1);
  CHECK(play("period 20ms catch-up").end == Time(80ms));
  CHECK(play("period 20ms catch-up").missed_periods == 2);
}

TEST_CASE("periods count from their loop, and a starved task misses all that go by") {
  const RunResult result = Play(R"(
    duration = "1.005s"
    [[task]]
    name = "audio"
    do = ["run 100ms", { repeat = "forever", do = ["run 1ms", "period 10ms"] }]
    [[task]]
    name = "tyrant"
    start = "505ms"
    policy = "fifo 1"
    do = ["run forever"])");
  CHECK(TaskNamed(result, "audio").periods == 90);
  CHECK(TaskNamed(result, "audio").missed_periods == 49);  // those due at 520 ms to 1 s
}

TEST_CASE("a periodic loop starts afresh after a pause, and keeps its rhythm without one") {
  const auto play = [](const std::string& steps) {
    return Play("task = [{ name = 't', repeat = 2, do = [" + steps + "] }]").tasks.front();
  };
  const std::string loop = "{ repeat = 3, do = ['run 1ms', 'period 10ms'] }";
  for (const std::string& steps : {loop + ", 'sleep 100ms'", "'sleep 100ms', " + loop}) {
    CHECK(play(steps).end == Time(260ms));
    CHECK(play(steps).missed_periods == 0);
  }
  // Were the second loop to count from its start, the cost of the switch would add up.
  CHECK(Play("machine.switch_cost = '1ms'\ntask = [{ name = 't', repeat = 2, do = [" + loop + ", " +
             loop + "] }]")
            .elapsed == 121ms);
}

TEST_CASE("kill ends a task whatever it is doing") {
  const RunResult result = Play(R"(
    machine.cpus = 2
    task = [{ name = "hog", count = 3, do = ["run forever"] },
            { name = "stuck", count = 2, do = ["lock m", "sleep 1s", "unlock m"] },
            { name = "killer", policy = "fifo 1", do = ["sleep 95ms", "kill hog", "kill stuck", "sleep 2s"] }])");
  for (const char* name : {"hog.0", "hog.1", "hog.2", "stuck.0", "stuck.1"})
    CHECK(EndOf(result, name) == 95ms);
  CHECK(result.findings.empty());
}

TEST_CASE("a killed waiter leaves its queue, so the next waiter is served") {
  const RunResult result = Play(R"(
    machine.cpus = 3
    task = [{ name = "first", do = ["take s"] },
            { name = "second", do = ["sleep 1ms", "take s"] },
            { name = "killer", do = ["sleep 2ms", "kill first", "sleep 3ms", "post s"] }])");
  CHECK(EndOf(result, "first") == 2ms);
  CHECK(EndOf(result, "second") == 5ms);
}

TEST_CASE("a job pool keeps its limit, and join waits for the last child") {
  const RunResult result = Play(R"(
    machine.cpus = 8
    task = [{ name = "make", nice = 3, do = [{ repeat = 7, do = ["fork cc max 3"] }, "join"] },
            { name = "cc", count = 0, do = ["exec", "run 100ms"] }])");
  CHECK(result.elapsed == 300ms);
  CHECK(TaskNamed(result, "cc.3").start == 100ms);
  CHECK(TaskNamed(result, "cc.6").nice == 3);
}

TEST_CASE("a mutex goes to its waiters in turn") {
  const RunResult result = Play(R"(
    machine.cpus = 3
    task = [{ name = "t", count = 3, do = ["lock m", "run 10ms", "unlock m", "run 1ms"] }])");
  CHECK(EndOf(result, "t.0") == 11ms);
  CHECK(EndOf(result, "t.2") == 31ms);
}

TEST_CASE("inheritance cures a priority inversion") {
  const std::string tasks = R"(
    task = [{ name = "low", do = ["lock m", "run 10ms", "unlock m"] },
            { name = "middle", start = "2ms", policy = "fifo 1", do = ["run 100ms"] },
            { name = "high", start = "3ms", policy = "fifo 2", do = ["lock m", "run 1ms", "unlock m"] }]
  )";
  CHECK(EndOf(Play(tasks), "high") == 111ms);
  CHECK(EndOf(Play(tasks + "mutex.m.inherit = true"), "high") == 12ms);
}

TEST_CASE("10,000 tasks take an inheriting mutex in turn, and a real-time task goes first") {
  const RunResult result = Play(R"(
    machine.cpus = 2
    mutex.m.inherit = true
    task = [{ name = "t", count = 10000, do = ["lock m", "run 1ms", "unlock m"] },
            { name = "high", start = "2500us", policy = "fifo 2", do = ["lock m", "run 1ms", "unlock m"] }]
  )");
  CHECK(EndOf(result, "high") == 4ms);
  CHECK(result.elapsed == 10001ms);
}

TEST_CASE("a semaphore remembers a post, and a condition does not") {
  CHECK(Play(R"(
    machine.cpus = 2
    semaphore.s.initial = 1
    task = [{ name = "giver", do = ["post s", "sleep 9ms", "post s"] },
            { name = "taker", do = ["sleep 1ms", "take s", "take s", "run 1ms", "take s"] }]
  )")
            .elapsed == 9ms);
  const RunResult result = Play(R"(
    machine.cpus = 4
    task = [{ name = "t", count = 3, do = ["sleep 1ms", "lock m", "wait c m", "run 1ms", "unlock m"] },
            { name = "boss", do = ["signal c", "sleep 5ms", "signal c", "sleep 5ms", "broadcast c"] }])");
  CHECK(EndOf(result, "t.0") == 6ms);
  CHECK(EndOf(result, "t.1") == 11ms);
  CHECK(EndOf(result, "t.2") == 12ms);
}

TEST_CASE("a task that polls sees a post only at the end of a nap") {
  const RunResult result = Play(R"(
    task = [{ name = "poller", do = ["take s poll 40ms"] },
            { name = "giver", do = ["sleep 90ms", "post s"] }])");
  CHECK(EndOf(result, "poller") == 120ms);
}

TEST_CASE("a barrier holds all its users to the slowest") {
  const RunResult result = Play(R"(
    machine.cpus = 3
    task = [{ name = "quick", count = 2, repeat = 5, do = ["run 1ms", "barrier b"] },
            { name = "slow", repeat = 5, do = ["run 7ms", "barrier b"] }])");
  CHECK(EndOf(result, "quick.0") == 35ms);
}

TEST_CASE("a full pipe holds its writer back") {
  const RunResult result = Play(R"(
    machine.cpus = 2
    pipe.p.capacity = 4
    task = [{ name = "writer", do = ["write p 10"] },
            { name = "reader", repeat = 10, do = ["run 1ms", "read p"] }])");
  CHECK(EndOf(result, "writer") == 6ms);
  CHECK(EndOf(result, "reader") == 10ms);
}

TEST_CASE("a device queues what plain disk does not") {
  const auto elapsed = [](const std::string& step) {
    return Play(
               "machine.device = { hdd = {}, ssd = { depth = 2, speed = 5 } }\n"
               "task = [{ name = 't', count = 4, do = ['" +
               step + "'] }]")
        .elapsed;
  };
  CHECK(elapsed("disk 10ms") == 10ms);
  CHECK(elapsed("disk hdd 10ms") == 40ms);
  CHECK(elapsed("net ssd 10ms") == 4ms);
}

TEST_CASE("a task changes its own properties, or another's") {
  const RunResult result = Play(R"(
    until = "boss"
    machine.cpus = 2
    task = [{ name = "hog", count = 2, do = ["run forever"] },
            { name = "boss", policy = "rr 1", do = ["nice 9 for hog", "cpus 1 for hog", "nice -3", "sleep 1s"] }])");
  CHECK(result.elapsed == 1s);
  CHECK(TaskNamed(result, "hog.1").nice == 9);
  CHECK(TaskNamed(result, "boss").nice == -3);
  CHECK(CpuPercent(result, "hog.0") == Near(50, 1));
}

TEST_CASE("random lengths follow the seed, and every scheduler faces the same work") {
  const std::string workload = R"(
    task = [{ name = "t", count = 2, repeat = 500, do = ["run 1ms..3ms", "fork c", "sleep exp 1ms"] },
            { name = "c", count = 0, do = ["run 1ms +- 50%"] }])";
  const RunResult first = Run("round_robin", workload, {"slice=1"});
  const RunResult second = Run("round_robin", workload, {"slice=100"});
  CHECK(Seconds(first.tasks[0].run) == Near(1, 0.05));
  CHECK(first.tasks[0].run != first.tasks[1].run);
  CHECK(first.tasks[0].run == second.tasks[0].run);
  CHECK(first.elapsed - first.idle == second.elapsed - second.idle);
  CHECK(first.tasks[0].run != Run("round_robin", workload, {}, 2).tasks[0].run);
}

TEST_CASE("a real-time waiter goes before a normal one, even if one behind that has been raised") {
  const RunResult result = Run("round_robin", R"(
    task = [{ name = "a", do = ["take s"] }, { name = "b", do = ["take s"] },
            { name = "c", policy = "fifo 50", do = ["sleep 2ms", "take s"] },
            { name = "giver", do = ["sleep 1ms", "policy fifo 90 for b", { repeat = 3, do = ["sleep 9ms", "post s"] }] }])");
  CHECK(EndOf(result, "c") == 10ms);
}

}  // namespace
}  // namespace plugsched
