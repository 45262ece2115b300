// Requests in the program's output: run, --samples, explain and matrix. Also --dump-at.
#include "tests/support/shell.h"

namespace plugsched {
namespace {

// A request arrives at 10 ms, and another at 20 ms. A real-time task runs from 9 to 12 ms. So the
// first request waits 2 ms, runs 1 ms and ends at 25 ms, and the second is queued until then.
struct Requests : Shell {
  Requests() {
    Write("s.toml", R"(duration = "30ms"
      params.disk = "12ms"
      arrivals = [{ name = "=web", every = "10ms", into = "q" }]
      task = [{ name = "server", repeat = "forever", do = ["read q", "run 1ms", "disk ${disk}", "end =web"] },
              { name = "irq", policy = "fifo 1", start = "9ms", do = ["run 3ms"] }]
      expect = [{ check = "response_p75 of server = 3ms +- 2%" }, { check = "response_max of =web = 15ms" }])");
  }
};

TEST_CASE_FIXTURE(Requests, "a run's CSV has the tasks' response times if they were measured") {
  const std::string desktop = "plugsched run desktop --duration 1s --format csv";
  CHECK(Output(desktop).find("response_") == std::string::npos);
  CHECK(Output(desktop + " --responses") == Has{",response_count,response_unfinished,"});
  // The server responds in 3 ms to the first request, and in 1 ms to the second.
  CHECK(Output("plugsched run s.toml --format csv | grep server | cut -d, -f31-33,37") ==
        "2,0,2000000,3000000\n");
}

TEST_CASE_FIXTURE(Requests, "sweep and explain name a what-if in every format") {
  const std::string changed = " s.toml --what-if 'irq: remove' ";
  CHECK(Output("plugsched sweep" + changed) == Has{"s.toml [irq: remove]: "});
  CHECK(Output("plugsched sweep" + changed + "--format csv") == Has{",what_if\n"});
  for (const std::string& command : {"sweep" + changed, "explain" + changed + "--percentile 50%",
                                     "explain" + changed + "--task server"}) {
    CHECK(Output("plugsched " + command + " --format json | tr -d ' \n'") ==
          Has{R"("what_if":["irq:remove"])"});
  }
}

TEST_CASE_FIXTURE(Requests, "a verb without parameters says so") {
  for (const std::string word : {"realtime_limit=950ms/1s", "/web.max=300ms"})
    CHECK(Refusal("plugsched matrix s.toml " + word) == Has{"this command takes none"});
}

TEST_CASE_FIXTURE(Requests, "run reports response times, and writes each as CSV") {
  CHECK(
      Output("plugsched run s.toml --samples s.csv --format json | tr -d ' \n'") ==
      Has{R"("requests":[{"name":"=web","count":1,"unfinished":1,"response_ns":{"mean":12500000,)"});
  CHECK(Output("grep -v ^task s.csv") ==
        "kind,name,start_ns,response_ns,finished\n"
        "request,'=web,10000000,15000000,1\nrequest,'=web,20000000,10000000,0\n");
  CHECK(Read("s.csv") == Has{"task,server,10000000,3000000,1\n"});
  const std::string text =
      Output("plugsched run s.toml --param disk=2ms --warmup 15ms | tr -s ' '");
  CHECK(text == Has{"disk=2ms, warm-up 15ms"});
  CHECK(text == Has{"request =web 1 0 3.00ms 3.00ms"});
  CHECK(Refusal("plugsched run s.toml --samples s.toml") == Has{"s.toml"});
  CHECK(Refusal("plugsched run s.toml --param disk") == Has{"NAME=VALUE"});
  CHECK(Output("plugsched matrix s.toml cpusched=cfs") == Has{"1 passed"});
}

TEST_CASE_FIXTURE(Shell,
                  "a short --duration drops the file's warm-up, but not one that is asked for") {
  const CommandResult run = (*this)("plugsched run game --duration 200ms");
  CHECK(run.out == Has{"request frame"});
  CHECK(run.err == Has{"so the run has none"});
  CHECK(Refusal("plugsched run game --duration 200ms --warmup 1s") == Has{"leaves nothing"});
}

TEST_CASE_FIXTURE(Requests, "explain takes a request apart") {
  const std::string text = Output("plugsched explain s.toml | tr -s '\n ' ' '");
  CHECK(text == Has{"from 10ms took 15.0ms: 0 queued, 2.00ms waiting for a CPU, 1.00ms running and "
                    "12.0ms blocked."});
  CHECK(text == Has{"It waited for a CPU behind irq for 2.00ms."});
  CHECK(text == Has{"was still unfinished after 10.0ms: 5.00ms queued, 0 waiting for a CPU, 1.00ms "
                    "running and 4.00ms blocked."});
  CHECK(Refusal("plugsched explain s.toml --request server") == Has{"is a task"});
  CHECK(Output("plugsched explain s.toml --task server") == Has{"The longest waits"});
}

TEST_CASE_FIXTURE(Shell, "explain follows a request through the child that finishes last") {
  Write("f.toml", R"(machine.cpus = 3
    task = [{ name = "parent", do = ["begin job", "run 1ms", "fork slow", "fork quick", "join", "run 2ms", "end job"] },
            { name = "slow", forked = true, do = ["run 5ms"] },
            { name = "quick", forked = true, do = ["run 3ms"] }])");
  CHECK(Output("plugsched explain f.toml cpusched=round_robin --format csv | cut -d, -f5,9") ==
        "task,running_ns\nparent,1000000\nslow,5000000\nparent,2000000\n");
}

TEST_CASE_FIXTURE(Shell, "a trace takes patterns, and its tasks have response times") {
  CHECK(Output("plugsched run configs/traces/build.trace --tree 'mak*'") ==
        Output("plugsched run configs/traces/build.trace --tree make"));
  CHECK(Output("plugsched compare configs/traces/build.trace cpusched=cfs,ule --seeds 1 --goal "
               "'response_p95:ma*'") == Has{"response time p95 of ma*"});
}

TEST_CASE_FIXTURE(Shell, "--dump-at shows the plugin's state at that time") {
  Write("d.toml", R"(task = [{ name = "early", do = ["run 10ms"] },
                             { name = "late", start = "20ms", do = ["run 10ms"] }])");
  const CommandResult run =
      (*this)("plugsched run d.toml cpusched=eevdf --dump-at 25ms,1s | sed '/^$/q'");
  CHECK(run.out == Has{"dump at 25ms"});
  CHECK(run.out == Has{"late (running)"});
  CHECK_FALSE(run.out == Has{"early"});
  CHECK(run.err == Has{"the run ends before the dump at 1s"});
}

}  // namespace
}  // namespace plugsched
