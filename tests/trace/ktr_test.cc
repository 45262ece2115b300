// Tests the reading of FreeBSD's traces. The lines are made up from the format's description.
#include "absl/strings/str_replace.h"
#include "tests/trace/scanned.h"

namespace plugsched {
namespace {

// Takes records oldest first, with times in microseconds, and prints them as each tool would.
class KtrStory {
 public:
  KtrStory& Add(int64_t time, Cpu cpu, const std::string& thread, const std::string& state,
                const std::string& more = "") {
    const char* type = state == "statclock" ? "point" : "state";
    return Raw(time, cpu,
               absl::StrFormat(R"(group:"thread", id:"@%s", %s:"%s", attributes: prio:20%s)",
                               thread, type, state, more));
  }
  KtrStory& Sleep(int64_t time, const std::string& thread, const std::string& message) {
    return Add(time, 0, thread, "sleep",
               ", wmesg:\"" + message + R"text(", lockname:"(null)")text");
  }
  KtrStory& Queue(int64_t time, const std::string& thread, const std::string& linked) {
    return Add(time, 0, thread, "runq add", ", linkedto:\"@" + linked + "\"");
  }
  KtrStory& Raw(int64_t time, Cpu cpu, const std::string& text) {
    lines_.emplace_back(time, cpu, "KTRGRAPH " + text + "\n");
    return *this;
  }

  // The cycle counter runs at 2 GHz.
  std::string Ktrdump(const std::string& sysctl = "machdep.tsc_freq: 2000000000\n") const {
    std::string text;
    int index = 0;
    for (const auto& [time, cpu, line] : lines_)
      text.insert(0, absl::StrFormat("%6d %3d %16d %s", ++index, cpu, kStart + 2000 * time, line));
    return "index  cpu timestamp        trace\n------ --- ---------------- -----\n" +
           absl::StrReplaceAll(text, {{"@", ""}}) + sysctl;
  }

  // schedgraph.d prints one CPU's records after another's.
  std::string RawDtrace() const {
    std::map<Cpu, std::string> texts;
    for (const auto& [time, cpu, line] : lines_)
      absl::StrAppend(&texts[cpu], cpu, " ", kStart + 1000 * time, " ", line);
    return absl::StrReplaceAll(texts[2] + texts[0], {{"@a", "a/a"}, {"@b", "b/b"}, {"@", "idle/"}});
  }

 private:
  static constexpr int64_t kStart = 91'827'364'554'321;
  std::vector<std::tuple<int64_t, Cpu, std::string>> lines_;
};

constexpr const char* kThreadA = "a tid 100101";
constexpr const char* kThreadB = "b tid 100102";
constexpr const char* kIdleThread = "idle: cpu0 tid 100003";

// Thread a runs for 3 ms and follows itself once. It wakes b, which runs for 4 ms on CPU 2.
KtrStory TwoThreads() {
  KtrStory story;
  story.Add(0, 0, kIdleThread, "idle")
      .Add(0, 0, kThreadA, "running")
      .Queue(1000, kThreadB, kThreadA);
  story.Add(1500, 2, kThreadB, "running").Queue(2000, kThreadA, kThreadA);
  story.Add(2000, 0, kThreadA, "yielding").Add(2010, 0, kThreadA, "running");
  story.Sleep(3000, kThreadA, "select").Add(3000, 0, kIdleThread, "running");
  return story.Add(5500, 2, kThreadB, "suspended");
}

TEST_CASE("ktrdump and schedgraph.d give the same times, and no priority becomes a policy") {
  for (const std::string& text : {TwoThreads().Ktrdump(), TwoThreads().RawDtrace()}) {
    INFO(text);
    const Workload workload = Ok(ReadBytes(text));
    CHECK(RunTimeOf(workload, "a") == 3ms);
    CHECK(RunTimeOf(workload, "b") == 4ms);
    CHECK(workload.tasks.size() == 2);
    CHECK(workload.machine.cpus == 2);
    CHECK(workload.warnings.empty());
    CHECK(ModelOf(workload) == "ule");
    for (const TaskSpec& task : workload.tasks)
      CHECK((!task.properties.policy && !task.properties.nice));
    CHECK(Scan(text).OfKind(KernelEvent::Kind::kWaking).size() == 1);
  }
}

TEST_CASE(
    "the rate of ktrdump's clock is measured from stat ticks, of which an idle CPU skips some") {
  KtrStory story;
  story.Add(0, 0, kThreadA, "running");
  for (const int tick : {0, 1, 2, 3, 9, 20})
    story.Add(8000 * tick, 0, kThreadA, "statclock", ", stathz:125");
  CHECK(RunTimeOf(Ok(ReadBytes(story.Ktrdump(""))), "a") == 160ms);

  const Workload unknown =
      Ok(ReadWorkloadFile(SOURCE_DIR "/tests/trace/samples/two-states.ktrdump.txt"));
  CHECK(unknown.warnings.at(0) == Has{"this FreeBSD trace counts cycles at an unknown rate"});
  CHECK(unknown.fidelity.value_or(Fidelity()).doubts.at(0).kind == "clock_unknown");
}

TEST_CASE("one damaged time in a FreeBSD trace adds no CPU time, and is reported") {
  KtrStory story;
  story.Add(0, 0, kThreadA, "running");
  for (const int64_t time : {1000, 900'000'000, 3000})
    story.Add(time, 0, kThreadA, "statclock", ", stathz:125");
  const Workload workload = Ok(ReadBytes(story.Ktrdump()));
  CHECK(RunTimeOf(workload, "a") == 3ms);
  CHECK(workload.warnings.at(0) == Has{"1 event out of order"});
}

TEST_CASE("a FreeBSD trace is held against the scheduler that it shows") {
  const auto model = [](const std::string& id) {
    const std::string load = R"(group:"load", id:")" + id + R"(", counter:1, attributes: none)";
    return ModelOf(Ok(ReadBytes(TwoThreads().Raw(6000, 0, load).Ktrdump())));
  };
  CHECK(model("global load") == "4bsd");
  CHECK(model("CPU 0 load") == "ule");
  CHECK(ModelOf(Ok(ReadBytes(TwoThreads().Add(6000, 0, "c tid 7", "exit").Ktrdump()))) == "4bsd");
}

TEST_CASE(
    "a FreeBSD thread is born, woken by a timer beside a bystander, and exits with no switch") {
  using enum KernelEvent::Kind;
  KtrStory story;
  story.Add(0, 0, kThreadA, "running").Queue(100, kThreadB, kThreadA);
  story.Add(150, 0, kThreadB, "runq rem").Queue(150, kThreadB, kThreadA);
  story.Sleep(200, kThreadA, "nanslp")
      .Add(200, 0, kThreadB, "running")
      .Queue(300, kThreadA, kThreadB);
  story.Add(400, 0, kThreadB, "yielding").Add(400, 0, kThreadA, "running");
  story.Sleep(500, kThreadA, "wait")
      .Add(500, 0, kThreadB, "running")
      .Queue(800, kThreadA, kThreadB);
  story.Add(810, 0, kThreadB, "proc exit").Add(820, 0, kThreadB, "thread exit");
  story.Add(900, 0, kThreadA, "running").Add(1000, 0, kThreadA, "thread exit");
  const Scanned scanned = Scan(story.Ktrdump());
  CHECK(scanned.OfKind(kNew).size() == 1);
  CHECK(scanned.OfKind(kWaking).size() == 2);
  CHECK(scanned.OfKind(kWaking).at(0).context == KernelEvent::Context::kHardInterrupt);
  CHECK(scanned.OfKind(kReturn).at(0).wait.call == WaitOutcome::Call::kSleep);
  const Workload workload = Ok(ReadBytes(story.Ktrdump()));
  CHECK(RunTimeOf(workload, "a") == 200us + 100us + 100us);
  CHECK(RunTimeOf(workload, "b") == 200us + 400us);
  CHECK(ImportedWorkloadToml(workload) == Has{"\"join"});
}

TEST_CASE("ktrdump's output without CPUs or with differences is refused") {
  const std::string record =
      R"( KTRGRAPH group:"thread", id:"a tid 7", state:"running", attributes: prio:1)"
      "\n";
  CHECK(ErrorOf(ReadBytes("index  timestamp        trace\n 1 500" + record)) == Has{"ktrdump -ct"});
  CHECK(ErrorOf(ReadBytes(" 1 500" + record)) == Has{"ktrdump -ct"});
  std::string differences;
  for (const char* columns : {"4 0 0", "3 0 900", "2 0 40", "1 0 700", "0 0 300"})
    differences += columns + record;
  CHECK(ErrorOf(ReadBytes(differences)) == Has{"without -r"});
}

}  // namespace
}  // namespace plugsched
