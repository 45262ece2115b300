// Tests what a replay infers about waits: timeouts, messages that left no event, and kills.
#include <algorithm>

#include "framework/input/what_if.h"
#include "tests/trace/story.h"

namespace plugsched {
namespace {

constexpr const char* kTimedOut = "kind=wait timed_out=1 timeout_ns=7000000 call=poll";
constexpr const char* kServed = "kind=wait timed_out=0 timeout_ns=7000000 call=poll";

RunResult OnCpus(Workload workload, int cpus) {
  workload.machine.cpus = cpus;
  workload.machine.idle_exit = {};
  for (TaskSpec& task : workload.tasks) task.properties.cpus.reset();
  return Replayed(workload, "eevdf");
}

bool IsDoubted(const Workload& workload, const std::string& kind) {
  return std::ranges::count(workload.fidelity.value_or(Fidelity()).doubts, kind, &Caveat::kind) > 0;
}

// A worker needs 10 ms of CPU time, but a hog keeps it from finishing until 80 ms. Its boss wakes
// every 7 ms meanwhile, and works for 20 us. `how` describes those sleeps, if it is not empty.
Story DelayedWorker(const std::string& how) {
  Story story({"boss", "worker", "hog"});
  story.At(0).Switch("R", 1).At(10).Fork(2).Fork(3).At(20).Switch("S", 2).At(1020).Switch("R", 3);
  for (int64_t time = 7020; time < 71'000; time += 7020) {
    story.At(time).Wake(1, 'h').Switch("R", 1);
    if (!how.empty()) story.Return(how);
    story.At(time + 20).Switch("S", 3);
  }
  story.At(71'000).Switch("S", 2).At(80'000).Wake(1).Switch("S", 1).At(81'000).Switch("X", 0);
  return story;
}

TEST_CASE("a wait that timed out and was resumed is one wait, with a chore") {
  for (const std::string how : {"", kTimedOut}) {
    const Story story = DelayedWorker(how);
    CHECK(story.Imported() == Has{R"("take worker>boss timeout 7ms retry 20us")"});
    CHECK(CountOf(story.Read(), how.empty() ? "guessed_timeouts" : "timeouts") == 10);
    const RunResult result = OnCpus(story.Read(), 3);
    CHECK(EndOf(result, "boss") == 10us + 10ms + 1ms);
    CHECK(TaskNamed(result, "boss").run == 20us + 20us + 1ms);
  }
}

TEST_CASE("a wait for a child keeps its timeouts and its chores") {
  Story story({"parent", "child"});
  story.At(0).Switch("R", 1).At(10).Fork(2).Switch("S", 2);
  for (int64_t turn = 1; turn <= 3; ++turn)
    story.At(10 + turn * 7050 - 50).Wake(1, 'h').Switch("R", 1).At(10 + turn * 7050).Switch("S", 2);
  story.At(25'000).Exit().Wake(1).Switch("Z", 1).At(25'100).Switch("X", 0);
  CHECK(story.Imported() == Has{"take child>parent timeout 7ms retry 50us"});
}

TEST_CASE("a thread may have two usual timeouts") {
  Story story({"client", "server"});
  story.At(0).Switch("R", 1);
  for (int64_t turn = 1; turn <= 9; ++turn) {
    story.At(turn * 1000).Switch("S", 2).At(turn * 1000 + 500).Wake(1).Switch("R", 1);
    story.Return(
        absl::StrCat("kind=wait timed_out=0 timeout_ns=", turn % 3 == 0 ? 1 : 100, "000000"));
  }
  CHECK(story.Imported() == Has{"timeout 1ms"});
  CHECK(story.Imported() == Has{"timeout 100ms"});
}

TEST_CASE("a deadline is kept, however early the task that it stops could finish") {
  for (const int polls : {1, 10}) {
    for (const bool kills : {true, false}) {
      // A guard waits for 100 ms in all, and then stops a hog that has had half of the CPU.
      Story story({"guard", "hog", "rival"});
      story.At(0).Switch("R", 1).At(10).Fork(2).Fork(3).Switch("S", 3);
      for (int64_t poll = 1; poll <= polls; ++poll) {
        const int64_t time = 10 + poll * 100'000 / polls;
        story.At(time - 50'000 / polls).Switch("R", 2).At(time).Wake(1, 'h').Switch("R", 1);
        story.Return("kind=wait timed_out=1");
        if (poll < polls) story.At(time + 10).Switch("S", 3);
      }
      if (kills) story.At(100'100).Kill(2);
      story.At(100'300).Switch("S", 2).At(100'400).Exit().Wake(1).Switch("Z", 1);
      story.At(100'500).Exit().Switch("X", 0);
      CHECK(EndOf(OnCpus(story.Read(), 3), "guard") >= 100ms);
    }
  }
}

TEST_CASE("a timerfd is an event, and not the timeout of the wait that it ends") {
  for (const std::string timeout : {"", " timeout_ns=900000000"})
    CHECK(EndOf(OnCpus(DelayedWorker("kind=wait timed_out=0" + timeout).Read(), 3), "boss") > 70ms);
}

TEST_CASE("a task that naps until another has finished is doubted") {
  for (const int64_t work : {20, 500}) {
    Story story({"poller", "worker"});
    story.At(0).Switch("R", 1).Fork(2);
    int64_t time = 0;
    for (int nap = 0; nap < 30; ++nap) {
      story.At(time += work + nap % 7 * 10).Switch("S", 2);
      story.At(time += 2060).Wake(1, 'h').Switch("R", 1).Return("kind=sleep timed_out=1");
    }
    CHECK(IsDoubted(story.Exit().Switch("X", 0).Read(), "polling") == (work == 20));
  }
}

TEST_CASE("a call that only sleeps is never taken for a timeout") {
  const Story story = DelayedWorker("kind=sleep timed_out=1 call=clock_nanosleep");
  CHECK(EndOf(OnCpus(story.Read(), 3), "boss") == 20us + 10 * 7020us + 1ms);
}

TEST_CASE("a wait that was served in time keeps its timeout") {
  Story story({"client", "server"});
  story.At(0).Switch("R", 1).At(100).Switch("S", 2).At(1100).Wake(1).Switch("S", 1).Return(kServed);
  story.At(1200).Switch("X", 0);
  CHECK(story.Imported() == Has{"take server>client timeout 7ms retry"});
}

TEST_CASE("work that follows a timeout waits for the message that came meanwhile") {
  Story story({"server", "client"});
  story.At(0).Switch("R", 1).At(100).Switch("S", 2).At(1100).Wake(1).Switch("S", 1);
  story.At(2100).Wake(2).Switch("S", 2);
  // The server's timer fires while the client runs, so the second request wakes nobody.
  story.At(9100).Wake(1, 'h').At(12'100).Switch("S", 1).Return(kServed);
  story.At(13'100).Wake(2).Switch("X", 2).At(13'200).Switch("X", 0);
  // The two take turns, so a second CPU saves only the first 100 us.
  CHECK(EndOf(OnCpus(story.Read(), 2), "client") == 13'200us);
  CHECK_FALSE(story.Imported() == Has{"\"sleep "});
}

TEST_CASE("a client that sends by the clock keeps its period") {
  for (const std::string how : {"", kTimedOut}) {
    Story story({"client", "server"});
    story.At(0).Switch("R", 2).At(10).Switch("S", 1).At(20).Switch("S", 0);
    for (int64_t turn = 1; turn <= 20; ++turn) {
      const int64_t time = turn * 10'000;
      story.At(time).Wake(1, 'h').Switch("R", 1);
      if (!how.empty()) story.Return(how);
      story.At(time + 50).Wake(2).At(time + 60).Switch("S", 2);
      story.At(time + 1000 + turn * 337 % 900)
          .Wake(1)
          .Switch("S", 1)
          .At(time + 2000 + turn * 337 % 900)
          .Switch("S", 0);
    }
    CHECK(story.Imported() == Has{"period 10ms"});
    CHECK(CountOf(story.Read(), "timeouts") + CountOf(story.Read(), "guessed_timeouts") == 0);
  }
}

// A client and a server take 40 turns, and each works for 1 ms in a turn. In some turns the server
// preempts the client, which then finds the reply without blocking.
Story TakingTurns(int turns_per_block) {
  Story story({"client", "server"});
  story.At(0).Switch("R", 2).At(10).Switch("S", 1);
  int64_t time = 10;
  for (int turn = 1; turn <= 40; ++turn) {
    story.At(time += 1000).Wake(2);
    const bool blocks = turn % turns_per_block == 0;
    story.Switch(blocks ? "S" : "R", 2).At(time += 1000);
    if (blocks) story.Wake(1);
    story.Switch("S", 1);
  }
  story.At(time + 1000).Switch("X", 0);
  return story;
}

TEST_CASE("a client waits for the replies that left no event") {
  const Workload workload = TakingTurns(4).Read();
  CHECK(CountOf(workload, "hidden_wakeups") == 30);
  CHECK(EndOf(OnCpus(workload, 2), "client") == 10us + 81ms);
  CHECK_FALSE(IsDoubted(workload, "hidden_replies"));
}

TEST_CASE("a trace in which the client never blocks cannot show whether it waits") {
  const Workload workload = TakingTurns(100).Read();
  CHECK(CountOf(workload, "hidden_wakeups") == 0);
  CHECK(IsDoubted(workload, "hidden_replies"));
}

TEST_CASE("a server waits for the requests that left no event") {
  Story story({"client", "server"});
  story.At(0).Switch("R", 2).At(10).Switch("S", 1);
  int64_t time = 10;
  bool server_sleeps = true;
  for (int turn = 1; turn <= 40; ++turn) {
    story.At(time += 1000);
    if (server_sleeps) story.Wake(2);
    server_sleeps = turn % 4 == 0;
    story.Switch("S", 2).At(time += 1000).Wake(1).Switch(server_sleeps ? "S" : "R", 1);
  }
  story.At(time + 1000).Switch("X", 0);
  CHECK(EndOf(OnCpus(story.Read(), 2), "client") == 10us + 81ms);
}

// A producer works on for 1 ms after each wake-up of its consumer.
Story Stream(bool with_hog) {
  Story story({"producer", "consumer", "hog"});
  story.At(0).Switch("R", 2).At(10).Switch("S", 1);
  int64_t time = 10;
  for (int turn = 0; turn < 20; ++turn) {
    story.At(time + 100).Wake(2).At(time + 1100).Switch("R", 2);
    story.At(time += 2100);
    if (with_hog) story.Switch("S", 3).At(time += 3000);
    story.Switch(with_hog ? "R" : "S", 1);
  }
  return story;
}

TEST_CASE("a producer does not wait for its consumer, but beside a hog its batches are doubted") {
  CHECK(CountOf(Stream(true).Read(), "hidden_wakeups") == 0);
  CHECK(IsDoubted(Stream(true).Read(), "batches"));
  CHECK_FALSE(IsDoubted(Stream(false).Read(), "batches"));
}

// A job shares a CPU with a hog for 100 ms, and gets half.
Story JobBesideHog() {
  Story story({"job", "hog"});
  story.At(0).Switch("R", 1).Fork(2).At(25'000).Switch("R", 2).At(75'000).Switch("R", 1).At(
      100'000);
  return story;
}

TEST_CASE("a hog works until it is killed, or until the command ends, however long that takes") {
  Story killed = JobBesideHog();
  killed.Kill(2).Switch("X", 2).At(100'100).Exit().Switch("X", 0);
  Story left = JobBesideHog();
  left.Exit().Switch("X", 2);
  for (const Story& story : {killed, left}) {
    Workload workload = story.Read();
    workload.tasks[0].steps.insert(workload.tasks[0].steps.begin() + 1,
                                   {.span = Span::Exactly(150ms)});
    // The job now has 200 ms of work, and still gets half of the CPU.
    CHECK(std::chrono::abs(EndOf(Replayed(workload, "eevdf"), "job") - 400ms) <= 5ms);
  }
}

TEST_CASE("a hog's killer cannot be removed without the hog") {
  Story story({"killer", "hog"});
  story.At(0).Switch("R", 2).At(50'000).Switch("R", 1).At(50'100).Kill(2).Switch("X", 2);
  Workload workload = story.At(50'200).Exit().Switch("X", 0).Read();
  CHECK(std::string(ApplyWhatIfs({"killer: remove"}, {}, workload).message()) ==
        Has{"remove it too"});
}

TEST_CASE("load that sleeps cannot be continued, so it is doubted if it outlives the command") {
  Story story({"job", "load"});
  story.At(0).Switch("R", 1).Fork(2).At(10'000).Switch("R", 2).At(15'000).Switch("S", 1);
  story.At(16'000).Wake(2, 'h').At(20'000).Exit().Switch("X", 2).At(21'000).Switch("R", 0);
  CHECK(IsDoubted(story.Read(), "cut_off_load"));
  CHECK_FALSE(IsDoubted(JobBesideHog().Exit().Switch("X", 2).Read(), "cut_off_load"));
}

TEST_CASE("a yield is replayed") {
  Story story({"a"});
  story.At(0)
      .Switch("R", 1)
      .Raw("a-1 [000] ..... 100.000100: sys_enter_sched_yield: ")
      .At(200)
      .Switch("X", 0);
  CHECK(story.Imported() == Has{R"("run 100us", "yield")"});
}

TEST_CASE("real programs with timeouts finish on eight CPUs about when their busiest thread does") {
  for (const std::string name : {"xz-1cpu", "redis-period"}) {
    INFO(name);
    const Workload workload =
        Ok(ReadWorkloadFile(SOURCE_DIR "/tests/trace/recordings/" + name + ".trace.gz"));
    CHECK(OnCpus(workload, 8).elapsed < 1s);
    CHECK(CountOf(workload, "periodic") == 0);
  }
}

}  // namespace
}  // namespace plugsched
