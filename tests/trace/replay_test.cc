// Tests what a replay keeps of a trace, and what it drops.
#include "framework/model/random.h"
#include "framework/report/run_data.h"
#include "tests/trace/story.h"

namespace plugsched {
namespace {

TEST_CASE("a burst goes on across preemption, and a sleep ends at the wake-up, not at the switch") {
  Story story({"a", "hog"});
  story.At(0).Switch("R", 1).At(300).Switch("R+", 2).At(1000).Switch("R", 1).At(1200).Switch("D",
                                                                                             2);
  story.At(3200).Wake(1, 'h').At(9000).Switch("X", 1).At(9100).Switch("X", 0);
  CHECK(story.Imported() == Has{"\"run 500us\", \"disk 2ms\",\n  \"run 100us\",\n]"});
  CHECK(story.Read().fidelity.value_or(Fidelity()).recorded.wait == 700us + 200us + 5800us);
}

TEST_CASE("a wake-up follows the waker's work, and is remembered if it comes early") {
  Story story({"reader", "writer"});
  story.At(0)
      .Switch("R", 1)
      .At(5000)
      .Switch("S", 2)
      .At(6000)
      .Wake(1)
      .At(6500)
      .Switch("X", 1)
      .At(7500)
      .Switch("X", 0);
  Workload workload = story.Read();
  workload.tasks[1].start = {};
  workload.machine.cpus = 2;
  CHECK(EndOf(Replayed(workload), "reader") == 6ms);
  workload.tasks[1].start = Span::Exactly(20ms);
  CHECK(EndOf(Replayed(workload), "reader") == 22ms);
}

// A trace of a sleeper beside a hog. The sleeper's work varies, and it either wakes periodically or
// sleeps for a fixed time.
Story Sleeper(bool periodic, bool flags) {
  Story story({"sleeper", "hog"}, flags);
  int64_t time = 0;
  story.At(0).Switch("R", 1);
  for (int64_t cycle = 1; cycle <= 20; ++cycle) {
    story.At(time += 1000 + cycle * 337 % 900).Switch("S", 2);
    story.At(time = periodic ? cycle * 10'000 : time + 7000).Wake(1, 'h').Switch("R", 1);
  }
  return story;
}

TEST_CASE("a timer is not taken for the task that it interrupts, with flags or without") {
  for (const bool flags : {true, false}) {
    CHECK(Sleeper(true, flags).Read().semaphores.empty());
    CHECK(Sleeper(true, flags).Imported() == Has{"\"period 10ms catch-up\""});
    CHECK(Sleeper(false, flags).Read().semaphores.empty());
    CHECK_FALSE(Sleeper(false, flags).Imported() == Has{"period"});
  }
  CHECK(CountOf(Sleeper(true, false).Read(), "no_interrupt_flags") == 20);
}

TEST_CASE("tasks that wake each other in soft interrupts are talking over a socket") {
  Story story({"client", "server"});
  story.At(0).Switch("R", 2).At(10).Switch("S", 1);
  for (int turn = 1; turn <= 20; ++turn)
    story.At(turn * 1000).Wake(1 + turn % 2, 's').Switch("S", 1 + turn % 2);
  CHECK(story.Read().semaphores.size() == 2);
}

TEST_CASE("a parent that keeps a pool going waits for any child") {
  Story story({"make", "cc", "cc", "cc", "cc"});
  story.At(0)
      .Switch("R", 1)
      .Fork(2)
      .Fork(3)
      .Switch("S", 2)
      .At(1000)
      .Exit()
      .Wake(1)
      .Switch("Z", 1)
      .Fork(4);
  story.Switch("S", 3).At(2000).Exit().Wake(1).Switch("Z", 1).Fork(5).Switch("S", 4).Switch("X", 5);
  CHECK(story.Imported() == Has{"\"join all but 1\",\n  \"fork cc-4\", \"join all but 1\""});
}

TEST_CASE("any other parent waits for the child that woke it, and for a child that had exited") {
  Story story({"make", "cc", "cc", "cc"});
  story.At(0).Switch("R", 1).Fork(2).Fork(3).Switch("S", 2).At(9000).Exit().Wake(1).Switch("Z", 3);
  story.At(10'000)
      .Exit()
      .Switch("Z", 1)
      .Fork(4)
      .Switch("S", 4)
      .At(12'000)
      .Exit()
      .Wake(1)
      .Switch("Z", 1)
      .Switch("X", 0);
  CHECK(story.Imported() ==
        Has{"\"fork cc-2\", \"fork cc-3\", \"take cc-2>make\",\n  \"fork cc-4 max 1\", \"join\""});
  Workload workload = story.Read();
  workload.machine.cpus = 4;
  const RunResult result = Replayed(workload);
  CHECK(result.elapsed == 9ms + 2ms);
  CHECK(result.groups.size() == 2);
}

TEST_CASE("nice and policy follow the priority") {
  Story story({"a", "b"});
  story.At(0)
      .Switch("R", 1, 125)
      .At(100)
      .Switch("R", 2, 89)
      .At(200)
      .Switch("X", 1, 110)
      .At(300)
      .Switch("X", 0);
  CHECK(story.Imported() == Has{"nice = 5\ndo = [\n  \"run 100us\", \"nice -10\", \"run 100us\""});
  CHECK(story.Imported() == Has{"policy = \"fifo 10\""});
}

TEST_CASE("one tree can be picked, with the rest dropped or kept as load") {
  Story story({"shell", "job", "helper", "noise"});
  story.At(0).Switch("R", 1).At(100).Fork(2).Switch("S", 2).At(200).Fork(3).At(300).Switch("S", 4);
  story.At(2300)
      .Wake(2)
      .At(5300)
      .Switch("R", 3)
      .At(5400)
      .Switch("X", 2)
      .At(5500)
      .Switch("X", 4)
      .At(900'000)
      .Switch("S", 0);
  CHECK(story.Read().tasks.size() == 4);
  for (const std::string tree : {"2", "job", "job-2"}) {
    CHECK(story.Read({tree}).tasks.size() == 2);
    CHECK(story.Imported({tree}) == Has{"\"sleep 2ms\""});
    CHECK(story.Imported({tree}) == Has{"took 5.00ms of CPU time"});
    CHECK(story.Imported({tree, true}) == Has{"take noise>job"});
    CHECK(Replayed(story.Read({tree, true})).elapsed < 300ms);
  }
  CHECK(ErrorOf(ReadWorkloadFile(ScratchFile(story.text).path(), {"jbo"})) ==
        Has{"did you mean \"job\"?"});
}

TEST_CASE("without the recorder's comment, several tasks called other are still outsiders") {
  Story story({"a", "other", "other", "other"});
  story.At(0).Switch("R", 1).At(10).Switch("S", 2).At(20).Switch("S", 3).At(30);
  CHECK(Story(story).Switch("S", 0).Read().tasks.size() == 3);
  CHECK(story.Switch("S", 4).At(40).Switch("S", 0).Read().tasks.size() == 1);
}

TEST_CASE("several trees can be picked, and each must exist") {
  Story story({"a", "b", "c,d"});
  story.At(0).Switch("R", 1).At(10).Switch("S", 2).At(20).Switch("S", 3).At(30).Switch("S", 0);
  CHECK(story.Read({"a, 2"}).tasks.size() == 2);
  CHECK(story.Read({"c,d"}).tasks.size() == 1);
  CHECK(ErrorOf(ReadWorkloadFile(ScratchFile(story.text).path(), {"a,9"})) == Has{"the id 9"});
}

TEST_CASE("tasks that queue beside an idle CPU are pinned, and ticks show the kernel's rate") {
  Story story({"a", "b"});
  story.At(0).Switch("R", 0);
  for (int turn = 0; turn < 200; ++turn) story.At(turn * 4000, 1).Switch("R", 1 + turn % 2);
  CHECK(story.Read().tasks[1].properties.cpus == std::vector{1});
  CHECK(story.Read().hz == 250);
}

TEST_CASE("the time that an idle CPU takes to wake is measured, and paid in the replay") {
  Story story({"a"});
  story.At(0)
      .Switch("R", 1)
      .At(100)
      .Switch("S", 0)
      .At(1100)
      .Wake(1, 'h')
      .At(1130)
      .Switch("R", 1)
      .At(1200)
      .Switch("X", 0);
  CHECK(story.Read().machine.idle_exit == 30us);
  CHECK(Replayed(story.Read()).elapsed == 1200us);
}

TEST_CASE("a child that ends while its parent sleeps for a timer sets no limit") {
  Story story({"cron", "job", "job"});
  story.At(0).Switch("R", 1).Fork(2).Switch("S", 2).At(100).Exit().Switch("Z", 0);
  story.At(900).Wake(1, 'h').Switch("R", 1).Fork(3).Switch("S", 3);
  CHECK_FALSE(story.Imported() == Has{" max "});
}

TEST_CASE("a parked thread, and one that gives way to idle with no state, are asleep") {
  for (const std::string state : {"64", "512"}) {
    Story story({"a", "b"});
    story.At(0)
        .Switch("R", 2)
        .Exit()
        .Switch("X", 1)
        .At(100)
        .Switch(state, 0)
        .At(5100)
        .Switch("R", 1)
        .At(5200)
        .Switch("S", 0);
    CHECK(story.Imported() == Has{"\"run 100us\", \"sleep 5ms\""});
  }
}

// The traces here have events in random order, and no kernel could produce most of them.
Story Jumble(uint64_t seed) {
  Story story({"a", "a", "a.1", "a max 3", "\"q\\\x1b", "other", "kworker/1", " a  b\xff"},
              seed % 2 == 0);
  Random random(seed);
  const std::vector<std::string> states{"R", "R", "S", "S", "S", "D", "X", "512"};
  story.At(0).Switch("R", 1);
  for (int64_t time = 0; time < 60'000; time += random.Between(0, 400)) {
    // Some clocks are so coarse that many events have the same time.
    story.At(seed % 5 < 2 ? time / 1000 * 1000 : time, static_cast<Cpu>(random.Between(0, 2)));
    const auto task = static_cast<int>(random.Between(0, 8));
    const int64_t choice = random.Between(0, 19);
    if (choice < 9)
      story.Switch(states[random.Between(0, 7)], task,
                   static_cast<int>(choice == 0 ? random.Between(90, 139) : 120));
    if (choice >= 9 && choice < 16) story.Wake(task, "..sh"[choice % 4]);
    if (choice == 16) story.Fork(task);
    if (choice == 17) story.Exit();
    if (choice == 19 && task % 2 == 0) story.Kill(task);
    if (choice == 19)
      story.Return(absl::StrCat("kind=wait timeout_ns=300000 timed_out=", time % 2));
    if (choice == 18) story.Unseen(task);
  }
  return story;
}

TEST_CASE("no trace deadlocks under any scheduler, and its import gives the same run") {
  for (uint64_t seed = 0; seed < 40; ++seed) {
    INFO(seed);
    Workload workload = Jumble(seed).Read({seed % 3 == 0 ? "a" : "", seed % 4 == 0});
    const Workload imported = Ok(ParseWorkload(ImportedWorkloadToml(workload), "imported"));
    const std::string plugin = BuiltInPlugins()[seed % BuiltInPlugins().size()].name();
    CHECK(RunsCsv({{Replayed(workload, plugin)}}) == RunsCsv({{Replayed(imported, plugin)}}));
  }
}

}  // namespace
}  // namespace plugsched
