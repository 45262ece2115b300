// Tests the lines of a trace that say why tasks slept, and what their settings were.
#include "framework/report/ftrace_writer.h"
#include "framework/trace/event_line.h"
#include "tests/trace/story.h"

namespace plugsched {
namespace {

std::optional<KernelEvent> EventIn(const std::string& text) {
  EventLine line;
  if (ParseEventLine(text, line) != LineKind::kEvent) return std::nullopt;
  return line.event;
}

KernelEvent CallEvent(const std::string& text) {
  return EventIn("my_sys_poll-812 [001] ..... 100.000250: " + text).value_or(KernelEvent());
}

// Two hogs take turns of 10 ms on CPU 0 for a second. The second is at nice 19.
Story TwoHogs(const std::vector<std::string>& notes, const std::string& allowed = "0") {
  Story story({"first", "second"});
  story.Raw("# tracer: nop").Raw("# plugsched: format=1 kernel=6.12.0 hz=1000 allowed=" + allowed);
  for (const std::string& note : notes) story.Raw("# plugsched-" + note);
  story.At(0).Switch("R", 2, 139);
  for (int64_t turn = 0; turn < 50; ++turn)
    story.At(turn * 20'000).Switch("R", 1).At(turn * 20'000 + 10'000).Switch("R", 2, 139);
  return story.At(1'000'000).Switch("R", 0);
}

std::string TaskNote(int tid, const std::string& settings, int64_t run_ms = 0) {
  return absl::StrCat("task: pid=", tid, " time_ns=", (100'000 + 2 * run_ms) * 1'000'000,
                      " run_ns=", run_ms * 1'000'000, " ", settings);
}

// Also checks that the imported file gives the same run as the trace.
RunResult ReplayedAndImported(const Story& story) {
  const RunResult result = Replayed(story.Read(), "eevdf");
  const RunResult imported = Run("eevdf", story.Imported());
  for (const char* name : {"first", "second"}) CHECK(EndOf(imported, name) == EndOf(result, name));
  return result;
}

double EndInMs(const RunResult& result, const std::string& name) {
  return std::chrono::duration<double, std::milli>(EndOf(result, name)).count();
}

TEST_CASE("the recorder's own events are read as they were written") {
  std::string text;
  FtraceWriter writer({}, [&](std::string_view line) { text = line.substr(0, line.size() - 1); });
  const auto round_trip = [&](KernelEvent event) {
    event.current = 7;
    writer.Write(event);
    return EventIn(text).value_or(KernelEvent());
  };
  const KernelEvent back = round_trip(
      {.kind = KernelEvent::Kind::kReturn, .wait = {WaitOutcome::Call::kWait, "poll", true, 7ms}});
  CHECK(back.kind == KernelEvent::Kind::kReturn);
  CHECK(back.current == 7);
  CHECK(back.wait.call == WaitOutcome::Call::kWait);
  CHECK(back.wait.name == "poll");
  CHECK(back.wait.timed_out);
  CHECK(back.wait.timeout == Duration(7ms));
  CHECK(round_trip({.kind = KernelEvent::Kind::kYield}).kind == KernelEvent::Kind::kYield);
  const KernelEvent kill = round_trip({.kind = KernelEvent::Kind::kKill, .task = {9, "a pid=3"}});
  CHECK(kill.kind == KernelEvent::Kind::kKill);
  CHECK(kill.task.tid == 9);
}

TEST_CASE("other tools' system call events say whether a wait timed out") {
  for (const char* text :
       {"sys_poll -> 0x0", "sys_exit_poll:        0x0", "syscalls:sys_exit_epoll_wait: 0x0",
        "sys_futex -> 0xffffffffffffff92", "      1 raw_syscalls:sys_exit: NR 202 = -110"}) {
    CAPTURE(text);
    CHECK(CallEvent(text).wait.timed_out);
    CHECK(CallEvent(text).wait.call == WaitOutcome::Call::kWait);
    CHECK(CallEvent(text).current == 812);
  }
  for (const char* text : {"sys_poll -> 0x1", "sys_exit_futex: 0x0", "sys_read -> 0x0",
                           "sys_exit: NR 7 = 0", "sys_poll(ufds: 7ffc, nfds: 1)"}) {
    CAPTURE(text);
    CHECK(CallEvent(text).kind == KernelEvent::Kind::kReturn);
    CHECK_FALSE(CallEvent(text).wait.timed_out);
  }
  CHECK(CallEvent("sys_clock_nanosleep -> 0x0").wait.call == WaitOutcome::Call::kSleep);
  CHECK_FALSE(EventIn("a-1 [000] ..... 1.5: tracing_mark_write: sys_poll -> 0x0"));
}

TEST_CASE("other tools' events show yields and fatal signals") {
  CHECK(CallEvent("sys_sched_yield()").kind == KernelEvent::Kind::kYield);
  CHECK(CallEvent("syscalls:sys_enter_sched_yield:").kind == KernelEvent::Kind::kYield);
  CHECK(CallEvent("sys_sched_yield -> 0x0").kind == KernelEvent::Kind::kOther);
  const auto signal = [](int number, int result) {
    return CallEvent(absl::StrCat("signal_generate: sig=", number,
                                  " errno=0 code=0 comm=a hog pid=907 grp=1 res=", result));
  };
  CHECK(signal(15, 0).kind == KernelEvent::Kind::kKill);
  CHECK(signal(15, 0).task.tid == 907);
  CHECK(signal(15, 1).kind == KernelEvent::Kind::kOther);
  CHECK(signal(17, 0).kind == KernelEvent::Kind::kOther);
}

TEST_CASE("hogs in two autogroups share equally, and one group is left out") {
  const auto in = [](const std::string& group) {
    return TwoHogs({TaskNote(1, "policy=normal cpus=0 cgroup=/autogroup-1"),
                    TaskNote(2, "policy=normal cpus=0 cgroup=" + group)});
  };
  CHECK(EndInMs(ReplayedAndImported(in("/autogroup-2")), "first") == Near(1000, 10));
  // Nice 19 has a weight of 15, against 1024.
  CHECK(EndInMs(ReplayedAndImported(in("/autogroup-1")), "first") == Near(507, 5));
  CHECK(in("/autogroup-1").Read().AllCgroups().empty());
}

TEST_CASE("a quota on an ancestor is replayed, even if all the tasks share one cgroup") {
  const std::string path = "/my\\040pod";
  const Story story =
      TwoHogs({"cgroup: path=" + path + " weight=100 quota_ns=50000000 period_ns=100000000",
               TaskNote(1, "policy=normal cpus=0 cgroup=" + path + "/web"),
               TaskNote(2, "policy=normal cpus=0 cgroup=" + path + "/web")});
  CHECK(story.Imported() == Has{"[cgroup.\"/my pod\"]"});
  // A second of work needs 20 periods, and ends halfway through the last.
  CHECK(EndInMs(ReplayedAndImported(story), "second") == Near(1950, 60));
}

TEST_CASE("recorded affinities replace guesses, and a move takes effect in mid-run") {
  std::vector<std::string> notes{TaskNote(1, "policy=batch cpus=0"),
                                 TaskNote(2, "policy=idle cpus=0")};
  CHECK(CountOf(TwoHogs(notes, "0,1").Read(), "pinned") == 0);
  CHECK(TwoHogs(notes, "0,1").Imported() == Has{"policy = \"idle\"\ncpus = \"0\""});
  CHECK(EndInMs(ReplayedAndImported(TwoHogs(notes, "0,1")), "second") == Near(1000, 1));

  // The first hog leaves after 100 ms of work, so the second has its CPU for the next 500 ms.
  notes.push_back(TaskNote(1, "policy=batch cpus=1", 100));
  CHECK(CountOf(TwoHogs(notes, "0,1").Read(), "settings_changes") == 1);
  CHECK(EndInMs(ReplayedAndImported(TwoHogs(notes, "0,1")), "second") == Near(600, 1));
}

TEST_CASE("the recorded policy replaces the fifo that a priority suggests") {
  const auto imported = [](int priority, const std::string& policy) {
    Story story({"first"});
    story.Raw("# tracer: nop")
        .Raw("# plugsched-recording: tasks=chosen rt_runtime_ns=950000000 rt_period_ns=1000000000")
        .Raw("# plugsched-" + TaskNote(1, policy + " cpus=0"));
    return story.At(0).Switch("R", 1, priority).At(500).Switch("S", 0).Imported();
  };
  CHECK(imported(89, "policy=rr priority=10") == Has{"policy = \"rr 10\""});
  CHECK(imported(89, "policy=rr priority=10") == Has{"realtime_limit = \"950ms / 1s\""});
  CHECK_FALSE(imported(120, "policy=normal") == Has{"realtime_limit"});
  CHECK(imported(-1, "policy=deadline runtime_ns=1000000 deadline_ns=5000000 period_ns=9000000") ==
        Has{"policy = \"deadline 1ms 5ms 9ms\""});
}

TEST_CASE("a child that was never read has the settings that its parent had at the fork") {
  Story story({"parent", "early", "late"});
  story.Raw("# tracer: nop")
      .Raw("# plugsched-" + TaskNote(1, "policy=normal cpus=0"))
      .Raw("# plugsched-" + TaskNote(1, "policy=batch cpus=0", 10));
  story.At(0).Switch("R", 1).At(5000).Fork(2).At(30'000).Fork(3).At(40'000).Switch("S", 2);
  const Workload workload = story.At(41'000).Switch("S", 3).At(42'000).Switch("S", 0).Read();
  REQUIRE(workload.tasks.size() == 3);
  CHECK(workload.tasks[1].properties.policy == Policy());
  CHECK(workload.tasks[2].properties.policy == Policy{PS_POLICY_BATCH});
  CHECK(CountOf(workload, "settings_inherited") == 2);
}

TEST_CASE("a damaged comment is reported, and an unknown one is ignored") {
  for (const std::string& note :
       {TaskNote(1, "policy=fifo priority=100 cpus=0"), TaskNote(1, "policy=fast cpus=0"),
        TaskNote(1, "policy=deadline cpus=0"), TaskNote(1, "policy=idle cpus=0 cgroup=/a/../b"),
        std::string("cgroup: path=/a weight=0"), std::string("recording: rt_runtime_ns=x")}) {
    CAPTURE(note);
    CHECK(CountOf(TwoHogs({note}).Read(), "damaged_lines") == 1);
  }
  CHECK(CountOf(TwoHogs({"recording: brief_switches=7"}).Read(), "brief_switches") == 7);
  CHECK(CountOf(TwoHogs({"future: a=1"}).Read(), "damaged_lines") == 0);
  CHECK(CountOf(TwoHogs({"recording: tasks=all missing=calls,x"}).Read(), "no_calls") == 1);
}

}  // namespace
}  // namespace plugsched
