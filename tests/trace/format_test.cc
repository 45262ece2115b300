// Tests the different forms in which tools and kernels print the same events.
#include "framework/trace/event_line.h"
#include "tests/trace/story.h"

namespace plugsched {
namespace {

using Context = KernelEvent::Context;

KernelEvent Parsed(const std::string& text) {
  EventLine line;
  REQUIRE_MESSAGE(ParseEventLine(text, line) == LineKind::kEvent, text);
  return line.event;
}

TEST_CASE("every producer's header gives the task, CPU, time and context") {
  const std::vector<std::pair<std::string, Context>> headers{
      {"a b-1-77   [008] d.h2.  12.500000: ", Context::kHardInterrupt},
      {"<...>-77 [008] ..s2 12.500000: ", Context::kSoftInterrupt},
      {"a-77 [008] d..h2.. 12.500000: ", Context::kHardInterrupt},
      {"a-77 [008] 12.500000: ", Context::kUnknown},
      {"a-77    (   70) [008] dNz2.  12.500000: ", Context::kHardInterrupt},
      {"<77>-77 (-----) [008] d..2   12.500000: ", Context::kTask},
      {"a-77   8d..3.  12.500000000: ", Context::kTask},
      {"mine:    a-77 [008]   12.500000: ", Context::kUnknown},
      {"a 5 77 [008]  12.500000:       sched:", Context::kUnknown},
      {"a 70/77 [008]  12.500000000:  1 sched:", Context::kUnknown},
      {"sched_switch: -77 [008] ..... 12.500000: ", Context::kTask}};
  for (const auto& header : headers) {
    INFO(header.first);
    const KernelEvent event =
        Parsed(header.first + "sched_waking: comm=b pid=2 prio=120 target_cpu=009");
    CHECK(event.current == 77);
    CHECK(event.cpu == 8);
    CHECK(event.time == 12500ms);
    CHECK(event.context == header.second);
    CHECK(event.target == 9);
  }
  CHECK(Parsed(":-1 -1 [000] 1.0: sched:sched_wakeup: b:2 [120] CPU:001").current == kUnknownTid);
}

TEST_CASE("every form of a switch gives its tasks, whatever they are called") {
  for (const std::string name :
       {"kworker/0:23", "Jit thread pool", "->a ==> b", "x next_pid=1", "a:1 [2]"}) {
    for (const std::string& fields :
         {absl::StrFormat("prev_comm=%s prev_pid=5 prev_prio=130 prev_state=D|K ==> next_comm=%s "
                          "next_pid=6 next_prio=-1 vendor=3",
                          name, name),
          absl::StrFormat("prev_comm=%s prev_pid=5 prev_prio=130 prev_state=130 next_comm=%s "
                          "next_pid=6 next_prio=-1",
                          name, name),
          absl::StrFormat("%s:5 [130] D ==> %s:6 [-1]", name, name),
          absl::StrFormat("task %s:5 [130] (D) ==> %s:6 [-1]", name, name)}) {
      INFO(fields);
      const KernelEvent event = Parsed("a-5 [000] 1.0: sched_switch: " + fields);
      CHECK(std::tuple(event.task.name, event.task.tid, event.task.priority) ==
            std::tuple(name, 5, 130));
      CHECK(std::tuple(event.second.name, event.second.tid, event.second.priority) ==
            std::tuple(name, 6, -1));
      CHECK(event.state == KernelEvent::State::kUninterruptible);
    }
  }
}

TEST_CASE("states are read from letters and from any kernel's numbers") {
  const std::map<KernelEvent::State, std::vector<std::string>> words{
      {KernelEvent::State::kRunnable, {"R", "R+", "0", "256", "1024", "2048", "4096"}},
      {KernelEvent::State::kAsleep, {"S", "I", "W", "T", "t", "P", "1", "128"}},
      {KernelEvent::State::kDead, {"X", "Z", "x", "16", "32", "64"}}};
  for (const auto& entry : words) {
    for (const std::string& word : entry.second) {
      CHECK_MESSAGE(
          Parsed("a-5 [000] 1.0: sched_switch: a:5 [120] " + word + " ==> b:6 [120]").state ==
              entry.first,
          word);
    }
  }
}

TEST_CASE("a failed wake-up and an event quoted in a marker count for nothing") {
  CHECK(
      Parsed("a-5 [000] 1.0: sched_wakeup: comm=b pid=2 prio=120 success=0 target_cpu=000").kind ==
      KernelEvent::Kind::kOther);
  EventLine line;
  CHECK(ParseEventLine(
            "a-5 [000] 1.000000: tracing_mark_write: b-6 [000] 2.0: sched_wakeup: c:7 [120] CPU:0",
            line) == LineKind::kUnrelated);
}

Story OneBurst() { return Story({"a"}).At(0).Switch("R", 1).At(700).Switch("S", 0); }

TEST_CASE("systrace pages of both kinds hold the text") {
  const std::string text = "# tracer: nop\n" + OneBurst().text;
  std::string escaped;
  for (const char letter : text) escaped += letter == '\n' ? "\\n\\\n" : std::string(1, letter);
  for (const std::string& page :
       {"<!DOCTYPE html>\n<script>" + std::string(200'000, 'x') +
            "\n</script>\n<script class=\"trace-data\">\n" + text + "  </script>",
        "<html><script>\nvar linuxPerfData = \"\\\n" + escaped + "\";\n</script>"}) {
    CHECK(TaskNamed(Replayed(Ok(ReadWorkloadFile(ScratchFile(page).path()))), "a").run == 700us);
  }
}

TEST_CASE("a file with no switches says how to record them, and a counter clock is refused") {
  for (const std::string text : {"", "notes\n", "# tracer: nop\n#\n", "cpus=2\n",
                                 "a-5 [000] 1.0: sched_wakeup: b:2 [120] CPU:001\n"}) {
    CHECK(ErrorOf(ReadWorkloadFile(ScratchFile(text).path())) == Has{"plugsched record -o"});
  }
  CHECK(ErrorOf(ReadWorkloadFile("/dev/zero")) == Has{"no scheduler events"});
  CHECK(ErrorOf(ReadWorkloadFile(
            ScratchFile("#\na-5 [000] 1234: sched_switch: a:5 [120] S ==> b:6 [120]\n").path())) ==
        Has{":2: this time has no unit"});
}

TEST_CASE("damage is repaired and counted") {
  Story story({"a", "b"});
  story.Raw("# entries-in-buffer/entries-written: 10/15   #P:4")
      .At(0)
      .Switch("R", 1)
      .At(100)
      .Wake(2);
  story.Raw("CPU:0 [LOST 7 EVENTS]")
      .Raw("x: CPU:1 [3 EVENTS DROPPED]")
      .Raw("a-1 [000] 100.000200: sched_switch: prev_co");
  story.At(5000)
      .Unseen(2)
      .Switch("R", 1)
      .At(90'000'000)
      .Wake(2, 'h')
      .At(6000)
      .Unseen(2)
      .Switch("S", 0);
  const Workload workload = story.Read();
  CHECK(workload.machine.cpus == 4);
  CHECK(CountOf(workload, "lost_events") == 5 + 7 + 3);
  CHECK(CountOf(workload, "damaged_lines") == 1);
  CHECK(CountOf(workload, "misplaced_events") == 1);
  CHECK(CountOf(workload, "missing_switches") == 1);
  // The task is known to have run up to its last line before each gap.
  CHECK(TaskNamed(Replayed(workload), "a").run == 100us + 1000us);
}

TEST_CASE("neither an unknown event nor a name that begins like a comment hides a trace") {
  Story story({"# a"});
  story.Raw("  b-9 [000] ..... 99.000000: sys_exit: NR 1 = 2")
      .At(0)
      .Switch("R", 1)
      .At(700)
      .Switch("S", 0);
  CHECK(TaskNamed(Replayed(story.Read()), "# a").run == 700us);
}

TEST_CASE("a trace may be cut anywhere") {
  const Story story = Story({"a", "b"}).At(0).Switch("R", 1).At(700).Fork(2).At(900).Switch("S", 2);
  // Until its second event, a trace shows no CPU time.
  const size_t second_end = story.text.find('\n', story.text.find('\n') + 1);
  for (size_t length = story.text.find('\n'); length < story.text.size(); ++length) {
    if (length < second_end) {
      const auto early = ReadWorkloadFile(ScratchFile(story.text.substr(0, length)).path());
      CHECK((early.ok() || ErrorOf(early) == Has{"no CPU time can be read"}));
      continue;
    }
    const RunResult result =
        Replayed(Ok(ReadWorkloadFile(ScratchFile(story.text.substr(0, length)).path())));
    CHECK(result.tasks.back().policy == Policy());
  }
}

TEST_CASE("a workload that only mentions a kernel or a profiler is still a workload") {
  const ScratchFile json(
      "/* Needs Linux version 3.14, kernel: any */\n"
      R"({"tasks": {"t": {"loop": 1, "run": 10}}})");
  CHECK(Ok(ReadWorkloadFile(json.path())).tasks.size() == 1);
  const ScratchFile toml("task = [{ name = 'Two duty cycles: 10% and 50%', do = ['rn 1ms'] }]");
  CHECK(ErrorOf(ReadWorkloadFile(toml.path())) == Has{"unknown step"});
}

}  // namespace
}  // namespace plugsched
