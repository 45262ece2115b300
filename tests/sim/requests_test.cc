// How requests travel, and what their response times and those of tasks include.
#include <algorithm>

#include "framework/model/measurement.h"
#include "tests/support/simulate.h"

namespace plugsched {
namespace {

// A request arrives every 10 ms, nine times, and there is a CPU for every task.
RunResult Serve(const std::string& tasks, const std::string& more = "") {
  return Run("round_robin", R"(
    duration = "100ms"
    machine.cpus = 8
    arrivals = [{ name = "web", every = "10ms", into = "in" }]
    task = [)" + tasks + "]\n" + more);
}

void CheckAllTake(const RunResult& result, Duration length, int64_t count = 9, size_t kind = 0) {
  const ResponseTimes& times = result.requests.at(kind).response;
  CHECK(times.finished.count() == count);
  CHECK(times.finished.Summary().mean == length);
  CHECK(times.finished.Summary().max == length);
  CHECK(result.findings.empty());
  CHECK(result.warnings.empty());
}

std::string Looping(const std::string& name, const std::string& steps, int count = 1) {
  return absl::StrCat("{ name = '", name, "', count = ", count, ", repeat = 'forever', do = [",
                      steps, "] },");
}

Measurement MeasuredIn(const RunResult& result, const std::string& metric,
                       const std::string& name) {
  return MeasurementOf(result, Quantity::OfMetricNamed(metric).value_or(Quantity()),
                       TasksNamed(result, {name}));
}

TEST_CASE("a request travels through a pipe, a semaphore and a fork") {
  CheckAllTake(Serve(Looping("a", "'read in', 'run 1ms', 'write p'") +
                     Looping("b", "'read p', 'disk 2ms', 'post s'") +
                     Looping("c", "'take s', 'fork d', 'run 5ms'") +
                     "{ name = 'd', count = 0, do = ['run 3ms', 'end web'] }"),
               6ms);
}

TEST_CASE("a request that fans out ends with its slowest part") {
  const std::string front = Looping("front", "'read in', 'write a', 'run 2ms', 'write b'");
  SUBCASE("each part ends it") {
    CheckAllTake(Serve(front + Looping("a", "'read a', 'run 1ms', 'end web'") +
                       Looping("b", "'read b', 'run 4ms', 'end web'")),
                 6ms);
  }
  SUBCASE("a task joins the parts") {
    CheckAllTake(Serve(front + Looping("a", "'read a', 'run 1ms', 'write out'") +
                       Looping("b", "'read b', 'run 4ms', 'write out'") +
                       Looping("join", "'read out 2', 'run 1ms', 'end web'")),
                 7ms);
  }
  SUBCASE("the parts of different requests are mixed in one pipe") {
    const RunResult result = Serve(front + Looping("a", "'read a', 'run 1ms', 'write out'") +
                                   Looping("b", "'read b', 'sleep 13ms', 'write out'", 2) +
                                   Looping("join", "'read out', 'end web'"));
    CheckAllTake(result, 15ms, 8);
    CHECK(result.requests[0].response.unfinished.Summary().max == 10ms);
  }
  SUBCASE("a parent waits for its children") {
    CheckAllTake(Serve(Looping("parent", "'read in', 'fork a', 'fork b', 'join', 'end web'") +
                       "{ name = 'a', count = 0, do = ['run 2ms'] }, { name = 'b', count = 0, do = "
                       "['run 5ms'] }"),
                 5ms);
  }
}

TEST_CASE("logs, credits and pools of resources do not keep a request open") {
  CheckAllTake(
      Serve(Looping("server",
                    "'read in', 'take slots', 'write log', 'run 1ms', 'post slots', 'end web'", 2) +
                Looping("logger", "'read log', 'run 8ms'"),
            "semaphore.slots.initial = 1"),
      1ms);
  CheckAllTake(Serve(Looping("dispatcher", "'read in', 'write work', 'read credits'") +
                     Looping("stage", "'read work', 'run 1ms', 'write credits', 'write out'") +
                     Looping("sender", "'read out', 'run 2ms', 'end web'")),
               3ms);
  const RunResult closed_loop =
      Run("round_robin",
          "duration = '31ms'\ntask = [" +
              Looping("client", "'begin call', 'write calls', 'read replies'") +
              Looping("server", "'read calls', 'run 3ms', 'write replies', 'end call'") + "]");
  CheckAllTake(closed_loop, 3ms, 10);
}

TEST_CASE("a post by a task that holds no request carries none") {
  CheckAllTake(
      Serve(Looping("server",
                    "'read in', 'take pool', 'run 1ms', 'end web', 'post pool', 'post ack'") +
                Looping("counter", "'take ack'"),
            "semaphore.pool.initial = 1"),
      1ms);
}

TEST_CASE("an acknowledgement changes no response time, and never brings a request back") {
  SUBCASE("each branch of a fan-out answers before it ends the request") {
    CheckAllTake(Serve(Looping("front", "'read in', 'write a', 'write b', 'read acks 2'") +
                       Looping("a", "'read a', 'run 1ms', 'write acks', 'end web'") +
                       Looping("b", "'read b', 'run 9ms', 'write acks', 'end web'")),
                 9ms);
  }
  SUBCASE("a credit returns to a producer that has another output") {
    CheckAllTake(Serve(Looping("producer", "'read in', 'write a', 'write b', 'take free'") +
                       Looping("a", "'read a', 'run 3ms', 'post free', 'write out'") +
                       Looping("b", "'read b', 'run 1ms', 'write out'") +
                       Looping("sink", "'read out 2', 'run 2ms', 'end web'")),
                 5ms);
  }
  SUBCASE("a server reads the answer to its log only after it has ended the request") {
    CheckAllTake(
        Serve(Looping("server", "'read in', 'run 1ms', 'write log', 'end web', 'read acks'") +
              Looping("logger", "'read log', 'disk 4ms', 'write acks'")),
        1ms);
  }
}

TEST_CASE("a request makes round trips, and follows a chain through an array") {
  CheckAllTake(
      Serve(
          Looping("front", "'read in', { repeat = 3, do = ['write db', 'read rows'] }, 'end web'") +
          Looping("db", "'read db', 'run 2ms', 'write rows'")),
      6ms);
  CheckAllTake(Serve(Looping("front", "'read in', 'write q[0]', 'write q[4]'") +
                         Looping("stage", "'read q[i]', 'run 1ms', 'write q[i+1]'", 3) +
                         Looping("last", "'read q[3]', 'end web'") +
                         Looping("logger", "'read q[4]', 'run 8ms'"),
                     "pipe.q.count = 5"),
               3ms);
}

TEST_CASE("a request that a reader cannot end is reported as that, and not as a backlog") {
  const RunResult result =
      Run("round_robin", R"(duration = "1s"
    arrivals = [{ name = "a", every = "1ms", into = "q" }, { name = "b", every = "1ms", into = "q" }]
    task = [)" + Looping("a", "'read q', 'run 10us', 'end a'") +
                             Looping("b", "'read q', 'run 10us', 'end b'") + "]");
  CHECK(result.findings.empty());
  CHECK(result.warnings.at(0) == Has{"no step could end"});
}

TEST_CASE("a batch is dealt out, and each kind of request ends apart") {
  // The first of a pair waits 10 ms for the second, and then the one worker takes them in turn.
  const RunResult batch = Serve(Looping("batcher", "'read in 2', 'write p 2'") +
                                Looping("worker", "'read p', 'run 1ms', 'end web'"));
  CHECK(batch.requests[0].response.finished.Summary().max == 11ms);
  CHECK(batch.requests[0].response.finished.Summary().mean == 6500us);

  // Two items and two requests are still a fan-out if the requests are of different kinds.
  const RunResult fan_out = Serve(Looping("front", "'read in', 'begin call', 'write p 2'") +
                                  Looping("shard", "'read p', 'run 1ms', 'end call', 'end web'"));
  for (const size_t kind : {0, 1}) CheckAllTake(fan_out, 2ms, 9, kind);

  const RunResult nested = Serve(Looping(
      "server",
      "'read in', 'run 1ms', 'begin query', 'disk 2ms', 'end query', 'run 4ms', 'end web'"));
  CHECK(MeasuredIn(nested, "response_max", "web").value == 7e6);
  CHECK(MeasuredIn(nested, "response_max", "query").value == 2e6);
  CHECK(MeasuredIn(nested, "response_mean", "*").value == 4.5e6);
}

TEST_CASE("a request that a task takes to its grave is unfinished, with a warning") {
  const RunResult result =
      Serve(Looping("server", "'read in', 'run 5ms', 'end web'") +
            "{ name = 'killer', start = '12ms', do = ['kill server', 'run forever'] }");
  CHECK(result.requests[0].response.unfinished.count() == 9);
  CHECK(result.warnings.at(0) == Has{R"(no step could end 1 request "web")"});
  CHECK(MeasuredIn(result, "response_p50", "web").flaw == Flaw::kUnfinished);
}

TEST_CASE("begin and end do not change the schedule") {
  const auto run = [](const char* begin, const char* end) {
    return Run("cfs",
               absl::StrCat(
                   "duration = '300ms'\nmachine.cpus = 2\ntask = [",
                   Looping("ping",
                           absl::StrCat(begin, "'run exp 100us', 'write a', ", end, "'read b'"), 3),
                   Looping("pong", "'read a', 'run exp 100us', 'write b'", 3), "]"));
  };
  CHECK(TaskNamed(run("'begin x', ", "'end x', "), "ping.0").wait ==
        TaskNamed(run("", ""), "ping.0").wait);
}

// Request k arrives at 4k ms and ends at 4 + 5k ms, so it takes k + 4 ms.
std::string Overloaded(const std::string& more = "") {
  return more + R"(
    duration = "1s"
    arrivals = [{ name = "web", every = "4ms", into = "in" }]
    task = [{ name = "server", repeat = "forever", do = ["read in", "run 5ms", "end web"] }])";
}

TEST_CASE("an overloaded server has a growing backlog, and its unfinished requests count") {
  const RunResult result = Run("ule", Overloaded());
  const ResponseTimes& times = result.requests[0].response;
  CHECK(times.finished.count() == 199);
  CHECK(times.finished.Summary().mean == 104ms);
  CHECK(times.unfinished.count() == 50);
  CHECK(times.unfinished.Summary().max == 200ms);
  CHECK(result.findings.at(0).kind == "backlog");
  CHECK(result.findings.at(0).message == Has{R"(server cannot keep up: the queue in pipe "in")"});
  for (const Measurement& figure :
       {MeasuredIn(result, "response_p99.9", "web"), MeasuredIn(result, "latency_p99", "server")})
    CHECK(figure.flaw != Flaw::kNone);
  CHECK(MeasuredIn(result, "response_mean", "web").at_least);
}

TEST_CASE("young unfinished requests make a mean a lower bound") {
  // Four requests take 55 ms. The other five are 50, 40, 30, 20 and 10 ms old at the end.
  const Measurement mean = MeasuredIn(
      Serve(Looping("server", "'read in', 'disk 55ms', 'end web'", 9)), "response_mean", "web");
  CHECK(mean.value.value_or(0) == Near((4 * 55e6 + 150e6) / 9, 1));
  CHECK(mean.at_least);
}

TEST_CASE("the warm-up leaves out earlier requests and wake-ups") {
  const RunResult result = Run("ule", Overloaded("warmup = '400ms'"));
  CHECK(result.requests[0].response.finished.count() == 100);
  CHECK(result.requests[0].response.finished.Summary().mean == 153500us);
  CHECK(result.wake_latency.count == 0);
  CHECK(ErrorOf(TryRun("ule", Overloaded("warmup = '1s'"))) ==
        Has{"leaves nothing of the duration"});
}

bool HasBacklog(const std::string& producer, const std::string& consumer, uint64_t seed = 1) {
  const RunResult result =
      Run("round_robin",
          "duration = '5s'\nmachine.cpus = 2\ntask = [{ name = 'producer', do = [" + producer +
              "] }," + Looping("consumer", consumer) + "]",
          {}, seed);
  return std::ranges::count(result.findings, "backlog", &Finding::kind) > 0;
}

TEST_CASE("only a queue that is still growing is a backlog") {
  const auto every = [](const std::string& gap) {
    return "{ repeat = 'forever', do = ['net " + gap + "', 'post q'] }";
  };
  for (uint64_t seed = 1; seed <= 10; ++seed) {
    CHECK(HasBacklog(every("exp 800us"), "'take q', 'run exp 1ms'", seed));
    CHECK_FALSE(HasBacklog(every("exp 1.05ms"), "'take q', 'run exp 1ms'", seed));
  }
  CHECK(HasBacklog(every("990us"), "'take q', 'run 1ms'"));
  CHECK(HasBacklog("{ repeat = 3500, do = ['net 1ms', 'post q'] }, " + every("500us"),
                   "'take q', 'run 900us'"));
  // The first queue drains after a burst, and the second is emptied every 1.7 s.
  CHECK_FALSE(HasBacklog("{ repeat = 9000, do = ['post q'] }", "'take q', 'run 1ms'"));
  CHECK_FALSE(HasBacklog(every("1ms"), "'sleep 1.7s', { repeat = 1699, do = ['take q'] }"));
}

TEST_CASE("forked jobs are a backlog if they pile up, but not if they only take long") {
  const auto has_backlog = [](const std::string& job) {
    const RunResult result =
        Run("cfs",
            "duration = '2s'\ntask = [{ name = 'job', count = 0, policy = 'normal', do = ['" + job +
                "'] }," + Looping("forker", "'policy fifo 1', 'net 4ms', 'fork job'") + "]");
    return std::ranges::count(result.findings, "backlog", &Finding::kind) > 0;
  };
  CHECK(has_backlog("run 5ms"));
  CHECK_FALSE(has_backlog("sleep 1.4s"));
}

TEST_CASE("tasks that wait for arrivals are not deadlocked, and others still are") {
  const std::string slow = "arrivals = [{ name = 'web', every = '2h', into = 'in' }]\nhz = 1\n";
  const RunResult result =
      Run("round_robin", slow + "task = [{ name = 's', repeat = 2, do = ['read in', 'end web'] }]");
  CHECK(result.elapsed == 4h);
  CHECK(result.findings.empty());
  CHECK(Run("round_robin",
            slow + "task = [{ name = 's', do = ['take x', 'post x', 'read in', 'end web'] }]")
            .cut_short);
}

TEST_CASE("a task's response time runs from its wake-up until it blocks, preemption included") {
  // Each time, the real-time task takes 2 ms out of the middle of the editor's 3 ms.
  const RunResult result = Run("cfs", R"(
    duration = "100ms"
    headline = "response_mean of editor"
    task = [{ name = "editor", repeat = "forever", do = ["period 10ms", "run 3ms"] },
            { name = "irq", policy = "fifo 1", start = "1ms", repeat = "forever", do = ["period 10ms", "run 2ms"] }])");
  CHECK(MeasuredIn(result, "response_mean", "editor").value == 5e6);
  CHECK(MeasuredIn(result, "response_p95", "e*").value == 5e6);
  CHECK(MeasuredIn(result, "latency_max", "editor").value == 0);

  const RunResult stuck = Run("cfs", R"(
    duration = "2s"
    headline = "response_p50"
    task = [{ name = "t", do = [{ repeat = 9, do = ["sleep 1ms", "run 1ms"] }, "run forever"] }])");
  CHECK(MeasuredIn(stuck, "response_p50", "t").flaw == Flaw::kUnfinished);
  CHECK(MeasuredIn(stuck, "response_max", "t").at_least);
}

TEST_CASE("an index chooses an object by the task's number and the loop's pass") {
  // Sender i writes to receivers 2i and 2i + 1, and the index wraps around.
  const RunResult result = Run("round_robin", R"(
    machine.cpus = 8
    pipe.inbox.count = 4
    task = [{ name = "sender", count = 2, do = [{ repeat = 2, do = ["sleep 1ms", "write inbox[ 2*(i + 2) + j ] 3"] }] },
            { name = "receiver", count = 4, do = ["read inbox[i] 3"] }])");
  for (const int i : {0, 1, 2, 3})
    CHECK(EndOf(result, absl::StrCat("receiver.", i)) == (1 + i % 2) * 1ms);

  const RunResult dining = Run("round_robin", R"(
    machine.cpus = 3
    mutex.fork.count = 3
    task = [{ name = "diner", count = 3, do = ["lock fork[i]", "run 1ms", "lock fork[i-1]", "unlock fork[i-1]", "unlock fork[i]"] }])");
  CHECK(dining.findings.at(0).message == Has{R"(diner.0 waits for mutex "fork[2]")"});
}

TEST_CASE("arrivals can be spread over an array of pipes") {
  const auto served_by_first = [](const std::string& index) {
    return TaskNamed(Run("round_robin", R"(
      duration = "4001ms"
      pipe.q.count = 4
      arrivals = [{ name = "web", every = "1ms", into = "q[)" +
                                            index + R"(]" }]
      task = [{ name = "server", count = 4, repeat = "forever", do = ["read q[i]", "end web"] }])"),
                     "server.0")
        .loops;
  };
  CHECK(served_by_first("i") == 1000);
  // The standard deviation is sqrt(4000 x 1/4 x 3/4) = 27.
  CHECK(static_cast<double>(served_by_first("random")) == Near(1000, 100));
}

}  // namespace
}  // namespace plugsched
