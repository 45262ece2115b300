// Every verb survives a plugin that crashes, hangs, exits or prints.
#include <csignal>

#include "tests/support/shell.h"

namespace plugsched {
namespace {

struct Hazards : Shell {
  Hazards() {
    Write("w.toml", "task = [{ name = 'a', count = 2, do = ['run 10ms'] }]\n");
    Write("good", "precious");
    Output("cp build/tests/hazard.so build/tests/unruly.so .");
  }

  CommandResult Under(const std::string& hazard, const std::string& words) const {
    return (*this)("export XDG_CACHE_HOME=cache HAZARD=" + hazard + "; timeout 60 " + words);
  }

  static std::string AdvisedCommand(const CommandResult& outcome) {
    const std::string label = "To repeat it: ";
    const size_t start = outcome.err.find(label);
    REQUIRE_MESSAGE(start != std::string::npos, outcome.err);
    return outcome.err.substr(start + label.size(),
                              outcome.err.find('\n', start) - start - label.size());
  }
};

TEST_CASE_FIXTURE(Hazards, "a crash, an exit and a hang give status 3, the hook and a command") {
  for (const auto& [action, complaint] :
       {std::pair{"exit", "called exit(0)"}, std::pair{"abort", "crashed"}, std::pair{"segv", ""},
        std::pair{"hang", "hung: no progress for 500ms"}}) {
    for (const std::string verb : {"run", "compare", "explain", "sweep"}) {
      const std::string hazard = std::string("pick:") + action;
      INFO(verb, " ", hazard);
      const CommandResult outcome = Under(
          hazard, "plugsched " + verb + " w.toml cpusched=./hazard.so --timeout 500ms -o good");
      CHECK(outcome.status == 3);
      CHECK(outcome.err == Has{std::string("hazard: in its hook pick, the plugin ") + complaint});
      CHECK(AdvisedCommand(outcome) ==
            "plugsched run w.toml cpusched=./hazard.so --timeout 500ms --seed 1");
      CHECK(Read("good") == "precious");
    }
  }
}

TEST_CASE_FIXTURE(Hazards, "a failure while loading or starting the plugin is survived too") {
  for (const std::string words :
       {"list", "run w.toml", "compare w.toml", "explain w.toml", "sweep w.toml"}) {
    INFO(words);
    const std::string command = "plugsched " + words + " cpusched=./hazard.so";
    const CommandResult loading = Under("load:exit", command);
    CHECK(loading.status == 3);
    CHECK(loading.err ==
          Has{"./hazard.so: in plugsched_entry, or while loading, the plugin called exit(0)"});
    const CommandResult starting = Under("create:abort", command);
    CHECK(starting.status == 3);
    CHECK(starting.err == Has{"in its hook create, the plugin crashed"});
    CHECK(Under("create:abort", AdvisedCommand(starting)).status == 3);
    CHECK(Under("unload:abort", command).status == 0);
  }
  CHECK(Under("load:hang", "plugsched list ./hazard.so --timeout 500ms").status == 3);
  CHECK(Under("load:abort", "env PLUGSCHED_PATH=. plugsched run w.toml cpusched=hazard").status ==
        3);
}

TEST_CASE_FIXTURE(Hazards, "a file on the search path that fails to load harms no other plugin") {
  Write("later.toml", Read("w.toml") + "switch = [{ at = '1ms', cpusched = 'unruly' }]");
  CHECK(Under("load:abort", "env PLUGSCHED_PATH=. plugsched run later.toml").status == 0);
  const CommandResult compared =
      Under("load:abort", "env PLUGSCHED_PATH=. plugsched compare w.toml --format csv");
  CHECK(compared.status == 3);
  Output("rm hazard.so");
  CHECK(compared.out == Output("PLUGSCHED_PATH=. plugsched compare w.toml --format csv"));
}

TEST_CASE_FIXTURE(Hazards, "a slow reader of the trace is not taken for a hang") {
  const std::string run =
      "plugsched run desktop --duration 2s --timeout 500ms -o out --trace /dev/stdout";
  CHECK(Output(run + " | (sleep 1; cksum)") == Output(run + " | cksum"));
}

// The picks print 140 kB, which is more than a pipe holds.
TEST_CASE_FIXTURE(Hazards, "a plugin that waits for the reader of standard error has not hung") {
  Write("busy.toml", "task = [{ name = 'a', repeat = 10000, do = ['run 1ms', 'sleep 1ms'] }]\n");
  Under(
      "pick:print",
      "plugsched run busy.toml cpusched=./hazard.so --timeout 500ms -o out 2>&1 | (sleep 2; cat)");
  CHECK(Read("out") == Has{"hazard on 1 CPU"});
}

TEST_CASE_FIXTURE(Hazards, "a matrix names the hook in the broken cell") {
  const CommandResult outcome =
      Under("pick:exit", "plugsched matrix w.toml cpusched=./hazard.so,cfs");
  CHECK(outcome.status == 1);
  CHECK(outcome.out == Has{"in its hook pick, the plugin called exit(0)"});
}

TEST_CASE_FIXTURE(Hazards, "compare keeps the other schedulers' columns") {
  const std::string compare = "plugsched compare w.toml --seeds 3 cpusched=cfs,";
  for (const std::string hazard : {"pick:abort", "load:abort"}) {
    for (const std::string options : {" --format csv", " --goal finish --format csv"}) {
      const CommandResult outcome = Under(hazard, compare + "./hazard.so,ule" + options);
      CHECK(outcome.status == 3);
      CHECK(outcome.out == Output(compare + "ule" + options));
    }
    const CommandResult table = Under(hazard, compare + "./hazard.so,ule --html page.html");
    CHECK(table.out == Has{"failed, and is left out"});
    CHECK(table.out == Has{"real time"});
    CHECK(Read("page.html") == Has{"failed, and is left out"});
    CHECK(Under(hazard, compare + "./hazard.so --format json").out == Has{"\"failures\""});
    Under(hazard, compare + "./hazard.so --trace t.trace");
    Output("rm t.cfs.trace");
  }
  const CommandResult rule = (*this)(compare + "./unruly.so unruly.vice=names_nobody");
  CHECK(rule.status == 3);
  CHECK(rule.out == Has{"unruly failed, and is left out"});
  CHECK(rule.err == Has{"broke a rule"});
}

TEST_CASE_FIXTURE(Hazards, "the command that repeats a failure has the run's own settings") {
  const CommandResult swept = (*this)(
      "plugsched sweep w.toml cpusched=./unruly.so unruly.vice=none,crashes --cpus 2,3 --seed 5,6 "
      "-o out");
  CHECK(AdvisedCommand(swept) ==
        "plugsched run w.toml cpusched=./unruly.so unruly.vice=crashes --cpus 2 --seed 5");

  Write("later.toml", Read("w.toml") + "switch = [{ at = '1ms', cpusched = './unruly.so' }]");
  const CommandResult switched =
      (*this)("plugsched run later.toml cpusched=cfs unruly.vice=crashes");
  CHECK(switched.err == Has{"unruly: in its hook pick"});
  CHECK((*this)(AdvisedCommand(switched)).status == 3);

  Write("both.toml", Read("w.toml") + "tunables = { hazard.knob = 1, unruly.vice = 'crashes' }");
  const CommandResult compared =
      (*this)("plugsched compare both.toml cpusched=./hazard.so,./unruly.so");
  CHECK((*this)(AdvisedCommand(compared)).err == Has{"unruly: in its hook pick"});
}

TEST_CASE_FIXTURE(Hazards, "what a plugin prints goes to standard error") {
  for (const std::string words :
       {"run", "run --in-process", "compare", "explain", "matrix", "sweep"}) {
    const std::string command = "plugsched " + words + " w.toml cpusched=./hazard.so --format json";
    for (const std::string place : {"load", "create", "pick"}) {
      INFO(words, " ", place);
      const CommandResult outcome = Under(place + ":print", command);
      CHECK(outcome.out == Under("none", command).out);
      CHECK(outcome.err == Has{"chatter"});
    }
    CHECK_FALSE(Under("unload:print", command).out == Has{"chatter"});
  }
  CHECK(Under("pick:print_and_abort", "plugsched run w.toml cpusched=./hazard.so").err ==
        Has{"chatter"});
}

// Twenty tasks take twenty picks of 100 ms each, which is more than the timeout in all.
TEST_CASE_FIXTURE(Hazards, "a plugin that is slow, but returns, has not hung") {
  Write("many.toml", "task = [{ name = 'a', count = 20, do = ['run 1ms'] }]\n");
  CHECK(Under("pick:dawdle", "plugsched run many.toml cpusched=./hazard.so --timeout 1500ms")
            .status == 0);
}

TEST_CASE_FIXTURE(Hazards, "--in-process gives the same output, and lets a crash through") {
  for (const std::string words :
       {"run desktop --duration 1s --top 300ms --format json",
        "explain desktop --duration 1s --format json",
        "compare configs/traces/build.trace cpusched=cfs,ule --goal finish --format json",
        "run configs/workloads/database.toml --duration 100ms --trace /dev/stdout",
        "matrix w.toml --format json", "list cfs"}) {
    CHECK_MESSAGE(Output("plugsched " + words) == Output("plugsched " + words + " --in-process"),
                  words);
  }
  CHECK(Under("pick:abort", "plugsched run w.toml cpusched=./hazard.so --in-process; exit $?")
            .status == 128 + SIGABRT);
}

}  // namespace
}  // namespace plugsched
