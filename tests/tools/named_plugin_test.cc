// A workload is data. A plugin file that it names is loaded only if the run uses it, and never in
// silence.
#include "tests/support/shell.h"

namespace plugsched {
namespace {

struct Stranger : Shell {
  Stranger() { Output("cp build/tests/hazard.so ."); }

  void WriteWorkload(const std::string& keys) const {
    Write("w.toml", keys + "\n[[task]]\nname = 'a'\ndo = ['run 10ms']\n");
  }

  // Runs the command, and returns whether any of the plugin's code ran.
  bool Loads(const std::string& words) {
    outcome = (*this)("rm -f LOADED; XDG_CACHE_HOME=cache HAZARD=load:mark plugsched " + words);
    return (*this)("test -e LOADED").status == 0;
  }

  CommandResult outcome;
};

TEST_CASE_FIXTURE(Stranger, "a plugin file that the run does not use is not loaded") {
  for (const std::string keys :
       {"variant = [{ name = 'v', cpusched = './hazard.so', tunables.hazard.knob = 1 }]",
        "variant = [{ name = 'v', switch = [{ at = '1ms', cpusched = './hazard.so' }] }]",
        "cpusched = './hazard.so'\ntunables.hazard.knob = 1",
        "duration = '5ms'\nswitch = [{ at = '5ms', cpusched = './hazard.so' }]",
        "expect = [{ check = 'finish < 1s', schedulers = ['./hazard.so'] }]",
        "expect = [{ check = 'finish / finish under ./hazard.so < 2', schedulers = ['ule'] }]"}) {
    WriteWorkload(keys);
    for (const std::string verb : {"run", "compare", "explain", "matrix", "sweep", "check"}) {
      INFO(verb, " ", keys);
      CHECK_FALSE(Loads(verb + " w.toml cpusched=cfs"));
      CHECK(outcome.status == 0);
      CHECK(outcome.err == "");
    }
  }
  WriteWorkload("switch = [{ at = '1ms', cpusched = './hazard.so' }]");
  CHECK_FALSE(Loads("hunt w.toml cpusched=cfs --runs 10 --duration 100ms"));
  CHECK(outcome.status == 0);
  Output("mkdir so; cp hazard.so so/bare");
  WriteWorkload("tunables.'so/bare'.knob = 1");
  CHECK_FALSE(Loads("run w.toml"));
  CHECK(outcome.err == Has{"has no effect"});
}

TEST_CASE_FIXTURE(Stranger, "a plugin file that the run uses is announced once, or refused") {
  const std::string take_over = "switch = [{ at = '1ms', cpusched = './hazard.so' }]";
  for (const auto& [keys, words] : std::vector<std::pair<std::string, std::string>>{
           {"cpusched = './hazard.so'", "run w.toml"},
           {"cpusched = './hazard.so'", "explain w.toml"},
           {"cpusched = './hazard.so'", "sweep w.toml"},
           {"cpusched = './hazard.so'", "hunt w.toml --runs 10 --duration 100ms"},
           {"variant = [{ name = 'v', cpusched = './hazard.so' }]", "run w.toml --variant v"},
           {take_over, "compare w.toml"},
           {take_over, "matrix w.toml"},
           {take_over, "check w.toml cpusched=cfs"},
           {"expect = [{ check = 'finish / finish under ./hazard.so < 2' }]", "matrix w.toml"},
           {"variant = [{ name = 'v', " + take_over +
                " }]\nexpect = [{ check = 'finish with v < 1s' }]",
            "matrix w.toml"}}) {
    INFO(words, " ", keys);
    WriteWorkload(keys);
    CHECK(Loads(words));
    CHECK(outcome.status == 0);
    CHECK(outcome.err.starts_with("note: w.toml:1: loading the plugin ./hazard.so"));
    CHECK(outcome.err.rfind("note:") == 0);

    CHECK_FALSE(Loads(words + " --no-workload-plugins"));
    CHECK(outcome.status == 2);
    CHECK(outcome.err == Has{"w.toml:1: this names the plugin file ./hazard.so"});
  }
}

TEST_CASE_FIXTURE(Stranger, "a plugin file that the user names needs no announcement") {
  WriteWorkload("switch = [{ at = '1ms', cpusched = './hazard.so' }]");
  CHECK(Loads("run w.toml cpusched=$PWD/hazard.so --no-workload-plugins"));
  CHECK(outcome.status == 0);
  CHECK(outcome.err == "");
}

TEST_CASE_FIXTURE(Stranger, "a shard's plugin file is announced by merge, or refused") {
  WriteWorkload("");
  Output("plugsched matrix w.toml cpusched=./hazard.so --shard 1/1 -o shard");
  CHECK(Loads("merge shard --timeout 20s"));
  CHECK(outcome.status == 0);
  CHECK(outcome.err == Has{"note: shard: loading the plugin ./hazard.so"});
  CHECK(Output("plugsched merge shard --timeout 20s --format json") ==
        Output("plugsched matrix w.toml cpusched=./hazard.so --format json"));
  CHECK_FALSE(Loads("merge shard --no-workload-plugins"));
  CHECK(outcome.status == 2);
}

}  // namespace
}  // namespace plugsched
