// A full disk, a closed pipe, an unwritable path and Ctrl-C, for every verb that they can happen
// to.
#include <csignal>

#include "tests/support/shell.h"

namespace plugsched {
namespace {

struct Faults : Shell {
  Faults() {
    Write("m.toml", "cpus = 1");
    Write("w.toml",
          "duration = '50ms'\nmachine = 'm.toml'\ntask = [{ name = 'hog', count = 2, do = ['run "
          "forever'] }]\n");
    Write("good", "precious");
    Output("cp configs/traces/build.trace t; plugsched sweep w.toml --shard 1/1 -o shard");
  }

  // Sends the signal once the program or its children have used 0.3 s of CPU time, and so are at
  // work.
  CommandResult Interrupted(const std::string& signal, const std::string& words) const {
    return (*this)("env --default-signal XDG_CACHE_HOME=cache plugsched " + words + R"sh( & p=$!
        for _ in $(seq 3000); do
          for q in $p $(cat /proc/$p/task/$p/children); do cat /proc/$q/stat 2>/dev/null; done |
            awk '{ ticks += $14 + $16 } END { exit ticks < 30 }' && break
          sleep 0.01
        done
        kill -)sh" +
                   signal + " $p; wait $p");
  }

  const std::vector<std::string> quick{
      "list",
      "run w.toml",
      "compare w.toml --seeds 1",
      "explain w.toml",
      "matrix w.toml",
      "sweep w.toml",
      "merge shard",
      "import t",
      "check cpusched=round_robin w.toml",
      "hunt cpusched=round_robin --runs 60 --duration 2s --cpus 1"};

  // Each would take hours.
  const std::vector<std::string> endless{
      "run desktop --duration 400h",         "compare desktop --duration 400h",
      "explain desktop --duration 400h",     "matrix desktop --duration 400h",
      "sweep desktop --duration 400h",       "hunt --runs 10000000",
      "check cpusched=cfs --workloads 20000"};
};

TEST_CASE_FIXTURE(Faults, "a full disk and a closed pipe are reported, and a good file stays") {
  for (const std::string& words : quick) {
    INFO(words);
    const std::string command = "XDG_CACHE_HOME=cache plugsched " + words;
    CHECK(Refusal(command + " >/dev/full") == Has{"cannot write the output: No space left"});
    CHECK(Refusal("mkfifo pipe; exec 4<>pipe 5>pipe 4<&-; rm pipe; " + command + " >&5") ==
          Has{"Broken pipe"});
    CHECK(Output("(ulimit -f 0; " + command + " -o good 2>&1; echo status $?) | cat") ==
          Has{"status 2"});
    CHECK(Read("good") == "precious");
  }
  CHECK(Refusal("mkfifo pipe; exec 4<>pipe 5>pipe 4<&-; rm pipe; plugsched --help >&5") ==
        Has{"Broken pipe"});
  CHECK(Output("(ulimit -f 0; plugsched new mine 2>&1) | cat") == Has{"cannot write mine/"});
  CHECK_FALSE(Output("ls -a") == Has{".plugsched"});
}

TEST_CASE_FIXTURE(Faults, "an unwritable path is found before the work") {
  for (const std::string& words : endless) {
    CHECK(Refusal("timeout 60 plugsched " + words + " -o absent/out") ==
          Has{"cannot write absent/out"});
    CHECK(Refusal("timeout 60 plugsched " + words + " >&-") == Has{"cannot write the output"});
  }
  const std::string compare = "timeout 60 plugsched " + endless[1];
  CHECK(Refusal(compare + " --html configs") == Has{"Is a directory"});
  CHECK(Refusal("mkdir out.ule.trace; " + compare + " --trace out.trace") == Has{"out.ule.trace"});
}

TEST_CASE_FIXTURE(Faults, "no output goes over any file that is read") {
  Output("cp build/tests/mine.so .; cp m.toml other.toml; ln w.toml w.cfs.toml");
  Write("later.toml", Read("w.toml") + "switch = [{ at = '1ms', cpusched = './mine.so' }]");
  Write("varied.toml", Read("w.toml") + "variant = [{ name = 'v', machine = 'other.toml' }]");
  for (const std::string words :
       {"run w.toml --html m.toml", "run w.toml --machine other.toml -o m.toml",
        "run - -o w.toml <w.toml", "run later.toml -o mine.so", "compare varied.toml -o other.toml",
        "compare w.toml --trace w.cfs.toml cpusched=cfs", "compare w.toml --trace w.toml",
        "explain w.toml --trace w.toml", "matrix w.toml -o m.toml", "sweep w.toml -o m.toml",
        "merge shard -o m.toml", "hunt w.toml --second m.toml", "import t -o t",
        "check cpusched=ule w.toml -o m.toml", "list mine -o mine.so",
        "run w.toml cpusched=mine -o mine.so"}) {
    CHECK_MESSAGE(
        Refusal("PLUGSCHED_PATH=. plugsched " + words) == Has{"would overwrite the input"}, words);
  }
}

TEST_CASE_FIXTURE(Faults, "Ctrl-C says so once, and a good file stays") {
  for (const std::string& words : endless) {
    INFO(words);
    const CommandResult outcome = Interrupted("INT", words + " -o good");
    CHECK(outcome.status == 128 + SIGINT);
    CHECK(outcome.err.starts_with("error: interrupted"));
    CHECK(outcome.err.rfind("error:") == 0);
    CHECK(Read("good") == "precious");
  }
  CHECK(Interrupted("TERM", endless[4]).err == Has{"run the same command again to resume"});
  CHECK_FALSE(Output("ls -a") == Has{".plugsched"});
}

TEST_CASE_FIXTURE(Faults, "a sweep keeps its finished runs when one of them dies") {
  const std::string sweep =
      "plugsched sweep w.toml cpusched=build/tests/unruly.so unruly.vice=none,crashes -o out";
  CHECK((*this)(sweep).err == Has{"The finished runs are kept"});
  CHECK((*this)(sweep).err == Has{"Resuming, with 1 run done"});
}

TEST_CASE_FIXTURE(Faults, "standard output by its name is written to, not opened afresh") {
  CHECK(Output("echo before; plugsched run w.toml -o /dev/stdout; echo after") ==
        "before\n" + Output("plugsched run w.toml") + "after\n");
}

TEST_CASE_FIXTURE(Faults, "a name that promises another format is warned of") {
  CHECK((*this)("plugsched run w.toml -o out.html").err == Has{"--html writes one"});
  CHECK((*this)("plugsched run w.toml -o out.md").err == Has{"not be in the format"});
  CHECK((*this)("plugsched sweep w.toml -o out.md").err.empty());
  CHECK(Read("out.md") == Has{"| setting |"});
}

}  // namespace
}  // namespace plugsched
