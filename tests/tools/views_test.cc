// explain, --top, --trace and --html.
#include <filesystem>

#include "absl/strings/str_split.h"
#include "framework/core/plugin.h"
#include "framework/model/text.h"
#include "tests/support/shell.h"

namespace plugsched {
namespace {

struct Views : Shell {
  Views() {
    Write("turns.toml",
          "duration = '60ms'\ntask = [{ name = 'hog', count = 3, do = ['run forever'] }]");
    Write("mixed.toml", R"(
      duration = "1s"
      machine = { cpus = 2, switch_cost = "30us", idle_exit = "50us" }
      task = [{ name = "hog", count = 3, do = ["run forever"] },
              { name = "other", policy = "fifo 5", repeat = 20, do = ["run 1ms", "sleep 7.3ms", "yield"] },
              { name = "=a [1] b|c", repeat = "forever", do = ["run 2ms +- 50%", "fork child", "join", "disk exp 3ms"] },
              { name = "child", count = 0, do = ["run exp 1ms", "cpus 1", "run 100us"] }])");
  }

  // The CPU times, in order.
  std::vector<int64_t> CpuTimes(const std::string& words) const {
    std::vector<int64_t> times;
    for (const absl::string_view line :
         absl::StrSplit(Output("plugsched run --format csv " + words + " | cut -d, -f12"), '\n')) {
      if (const int64_t time = ParseInteger(std::string(line)).value_or(0); time > 0)
        times.push_back(time);
    }
    std::ranges::sort(times);
    return times;
  }
};

TEST_CASE_FIXTURE(Views, "explain names who ran instead, and gives the plugin's reason") {
  const std::string text = Output("plugsched explain turns.toml cpusched=round_robin --task hog.2");
  CHECK(text == Has{"hog.2 waited 40.0ms for a CPU, 66.7% of its life, in 2 waits."});
  CHECK(text == Has{"CPU 0 ran hog.0 at PR 20 for 10.0ms; hog.1 at PR 20 for 10.0ms."});
  CHECK(text == Has{"as number 3"});
  CHECK(Refusal("plugsched explain turns.toml --task hgo") == Has{"did you mean \"hog\"?"});
}

TEST_CASE_FIXTURE(Views, "explain counts the cost of a switch as waiting") {
  // A switch of 1 ms begins at 0, at 11 ms, and then every 12 ms until 995 ms.
  Write("switch.toml", R"(duration = "1s"
    machine.switch_cost = "1ms"
    task = [{ name = "a", repeat = "forever", do = ["sleep 10ms", "run 1ms"] }])");
  const std::string text = Output("plugsched explain switch.toml | tr '\n' ' '");
  CHECK(text == Has{"a waited 84.0ms for a CPU, 8.4% of its life, in 84 waits."});
  CHECK(text == Has{"Its longest wait was 1.00ms."});
  CHECK(text == Has{"From 11ms, a waited 1.00ms after its wake-up"});
  CHECK(text == Has{"All of the waiting time was the cost of switching to a."});
}

TEST_CASE_FIXTURE(Views, "a wait goes on if the switch to its task is cut short") {
  // The switch to `a` is cut short at 1 ms. Then `boss` takes 2 ms to arrive and 5 ms to run, and
  // the second switch to `a` takes 2 ms.
  Write("cut.toml", R"(machine.switch_cost = "2ms"
    task = [{ name = "a", do = ["run 1ms"] },
            { name = "boss", start = "1ms", policy = "fifo 9", do = ["run 5ms"] }])");
  const std::string text = Output("plugsched explain cut.toml --task a | tr '\n' ' '");
  CHECK(text == Has{"From 0s, a waited 10.0ms after its start"});
  CHECK(text == Has{"CPU 0 ran boss at PR -10 for 7.00ms."});
  CHECK(text == Has{"3.00ms of the waiting time was the cost of switching to a."});
}

TEST_CASE_FIXTURE(Views, "a wait that the run's end cuts off is a lower bound") {
  CHECK(Output("plugsched explain turns.toml cpusched=round_robin --task hog.0") ==
        Has{"From 40ms, hog.0 waited at least 20.0ms"});
}

TEST_CASE_FIXTURE(Views, "a page is about the task asked for, or else the headline's task") {
  Write("about.toml", R"(duration = "40ms"
    headline = "share of calm"
    task = [{ name = "hog", count = 2, do = ["run forever"] },
            { name = "calm", policy = "fifo 1", start = "1ms", do = ["run 1ms"] },
            { name = "late", start = "1s", do = ["run 1ms"] }])");
  const auto page = [&](const std::string& words) {
    Output("plugsched " + words + " cpusched=round_robin --html page.html");
    return Read("page.html");
  };
  const std::string calm = R"("verdict":"Under round_robin, calm never waited for a CPU.")";
  CHECK(page("run about.toml") == Has{calm});
  // explain is about the task that waited longest, and so is its page.
  CHECK(page("explain about.toml") == Has{R"("verdict":"Under round_robin, hog.0 waited)"});
  CHECK(page("explain about.toml --task hog.1") ==
        Has{R"("verdict":"Under round_robin, hog.1 waited)"});
  CHECK(page("explain about.toml --task late") ==
        Has{R"("verdict":"Under round_robin, late did not start)"});
  CHECK(page("compare about.toml") == Has{R"("subject":"calm")"});
  CHECK(page("compare about.toml --goal longest_wait:hog.0") == Has{R"("subject":"hog.0")"});
}

TEST_CASE_FIXTURE(Views, "explain names a lock's holder, and an idle CPU") {
  Write("lock.toml", R"(task = [{ name = "low", do = ["lock m", "run 3ms", "unlock m"] },
    { name = "high", start = "1ms", policy = "fifo 9", do = ["lock m"] },
    { name = "middle", start = "2ms", policy = "fifo 5", do = ["run 50ms"] }])");
  CHECK(Output("plugsched explain lock.toml --task high --format json | tr -d ' \n'") ==
        Has{R"("holders":["low"],"holder_run_ns":2000000,"holder_wait_ns":50000000)"});
  CHECK(Output("plugsched explain lock.toml --task high") ==
        Has{"While the holder waited, its CPU ran middle"});
  Write("capped.toml",
        "duration = '1s'\ntask = [{ name = 'a', attributes.cpu_rate_hard_cap = 100, do = ['run "
        "forever'] }]");
  CHECK(Output("plugsched explain capped.toml cpusched=zaphod") ==
        Has{"A CPU that a may use was idle"});
}

TEST_CASE_FIXTURE(Views, "explain follows a chain of locks, and tells of a deadlock") {
  Write("chain.toml", R"(task = [{ name = "a", do = ["lock m", "sleep 30ms", "unlock m"] },
    { name = "b", start = "1ms", do = ["lock n", "lock m", "unlock m", "unlock n"] },
    { name = "c", start = "2ms", do = ["lock n", "unlock n"] }])");
  CHECK(Output("plugsched explain chain.toml --task c --format json | tr -d ' \n'") ==
        Has{R"("holder_sleep_ns":28000000,"further_holders":["a"])"});
  Write("knot.toml", R"(task = [{ name = "a", do = ["lock m", "sleep 2ms", "lock n"] },
    { name = "b", do = ["lock n", "sleep 2ms", "lock m"] }])");
  CHECK(Output("plugsched explain knot.toml --task b") == Has{"Finding: "});
}

TEST_CASE_FIXTURE(Views, "explain blames the CPU to which a task was bound while it waited") {
  Write("bound.toml", R"(duration = "200ms"
    machine.cpus = 2
    task = [{ name = "boss", cpus = [0], policy = "fifo 9", do = ["run forever"] },
    { name = "brief", cpus = [1], policy = "fifo 9", start = "1ms", do = ["run 1ms"] },
    { name = "other", cpus = [1], do = ["run 100ms"] },
    { name = "victim", cpus = [0], do = ["run 1ms"] }])");
  const std::string text = Output("plugsched explain bound.toml --task victim | tr '\n' ' '");
  CHECK(text == Has{"CPU 0 ran boss at PR -10 for 200"});
  CHECK(text == Has{"boss is real-time"});
}

TEST_CASE_FIXTURE(Views, "a snapshot shows a task that ended since the last") {
  Write("brief.toml",
        "task = [{ name = 'a', do = ['run 30ms'] }, { name = 'b', do = ['sleep 1s'] }]");
  CHECK(Output("plugsched run brief.toml --top 100ms --format csv") == Has{"\n100000000,a,ended,"});
}

TEST_CASE_FIXTURE(Views, "explain shows why dd is slow beside transcode") {
  const std::string text =
      Output("plugsched explain transcode-against-dd cpusched=ingosched --task dd | tr '\n' ' '");
  for (const std::string part :
       {"held at PR 18", "behind encoder", "about encoder, which ran instead: \"rated interactive"})
    CHECK(text == Has{part});
}

TEST_CASE_FIXTURE(Views,
                  "every plugin gives reasons, and its trace reads back to the same CPU times") {
  for (const Plugin& plugin : BuiltInPlugins()) {
    INFO(plugin.name());
    const std::string words = "mixed.toml cpusched=" + plugin.name();
    CHECK(Output("plugsched explain --task hog " + words) ==
          Has{"\nWhat " + plugin.name() + " said about hog."});
    const std::vector<int64_t> plain = CpuTimes(words);
    CHECK(plain.size() > 5);
    CHECK(CpuTimes(words + " --trace t --html h") == plain);
    CHECK(CpuTimes("t") == plain);
    CHECK_FALSE(Output("plugsched run t") == Has{"repaired"});
  }
}

TEST_CASE_FIXTURE(Views, "a trace has what Perfetto needs") {
  Output("plugsched compare turns.toml cpusched=round_robin,cfs --trace t.txt");
  const std::string text = Read("t.round_robin.txt");
  CHECK(text.starts_with("# tracer"));
  CHECK(text == Has{"sched_waking: comm=hog.1 pid=101 prio=120"});
  CHECK(text == Has{"0.010000000: sched_switch: prev_comm=hog.0 prev_pid=100 prev_prio=120 "
                    "prev_state=R ==> next_comm=hog.1"});
  CHECK(text == Has{"tracing_mark_write: C|101|PR:hog.1|20\n"});
  CHECK(text.ends_with("next_comm=swapper/0 next_pid=0 next_prio=120\n"));
}

TEST_CASE_FIXTURE(Views, "top shows the true use in each interval, beside any estimate") {
  const std::string csv =
      Output("plugsched run turns.toml cpusched=round_robin --top 20ms --format csv");
  CHECK(csv == Has{"\n20000000,hog.2,waiting,0,20,0,0,0,\n"});
  CHECK(csv == Has{"\n40000000,hog.0,running,0,20,0,20000000,50,\n"});
  CHECK(Output("plugsched run mixed.toml cpusched=ule --top 500ms") == Has{"%CPU  ESTIMATE"});
  CHECK(Refusal("plugsched run turns.toml --top 1us") == Has{"limit"});
}

TEST_CASE_FIXTURE(Views, "these files too are checked before the run") {
  CHECK(Refusal("plugsched run turns.toml --html turns.toml") == Has{"overwrite the input"});
  CHECK(Refusal("plugsched matrix turns.toml --html absent/h") == Has{"cannot write"});
  CHECK(Refusal("plugsched run turns.toml --html a --trace ./a") == Has{"two outputs"});
}

}  // namespace
}  // namespace plugsched
