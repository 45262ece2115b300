// Tests of LABEL:SCHEDULER, and of the advice for a tunable that is given several values.
#include <string>
#include <utility>

#include "tests/support/shell.h"

namespace plugsched {
namespace {

class Labels : public Shell {
 public:
  Labels() { Write("hogs.toml", hogs); }

  const std::string hogs = "task = [{ name = 'hog', count = 2, do = ['run 100ms'] }]\n";
};

TEST_CASE_FIXTURE(Labels, "a label names a run, and the scheduler keeps its own name") {
  for (const std::string verb : {"run hogs.toml", "check hogs.toml"}) {
    const std::string json = Output("plugsched " + verb + " cpusched=short:ule --format json");
    CHECK(json == Has{R"("scheduler": "ule")"});
    CHECK(json == Has{R"("label": "short")"});
  }
  CHECK(Output("plugsched check hogs.toml cpusched=short:ule") == Has{"short broke no rule"});
}

TEST_CASE_FIXTURE(Labels, "a plugin's tunable reaches every entry, and a label's tunable wins") {
  const std::string listed = Output("plugsched list ule a:ule b:ule b.slice=25 ule.slice=4");
  for (const std::string setting : {"  ule.slice=4 ", "  a.slice=4 ", "  b.slice=25 "})
    CHECK(listed == Has{setting});

  Write("tuned.toml", hogs + "tunables = { b.slice = 7, ule.slice = 5 }");
  CHECK(Output("plugsched run tuned.toml cpusched=b:ule") == Has{"b = ule (slice=7)"});
  CHECK(Output("plugsched run tuned.toml cpusched=b:ule ule.slice=9") == Has{"b = ule (slice=9)"});
}

TEST_CASE_FIXTURE(Labels, "a mistake in a label is explained") {
  for (const auto& [words, advice] :
       {std::pair{"cpusched=ule,ule", "give them labels, as in cpusched=a:ule,b:ule"},
        std::pair{"cpusched=a:ule,a:cfs", "given twice"},
        std::pair{"cpusched=cfs:ule", "the name of another scheduler"},
        std::pair{"cpusched=buggy:ule,b:build/tests/buggy.so", "the name of another scheduler"},
        std::pair{"cpusched=v1.2:ule", "only letters"}, std::pair{"cpusched=:ule", "empty label"},
        std::pair{"cpusched=a:", "has no scheduler"},
        std::pair{"cpusched=ule:short", "the label comes first"},
        std::pair{"cpusched=a:ule other.slice=2", "unknown scheduler \"other\""}}) {
    CHECK(Refusal(std::string("plugsched compare hogs.toml ") + words) == Has{advice});
  }
  Write("named.toml", hogs + "cpusched = 'a:ule'");
  CHECK(Refusal("plugsched run named.toml") == Has{"only the command line can give a label"});
  Write("switch.toml", hogs + "switch = [{ at = '1ms', tunables.a.slice = 2 }]");
  CHECK(Refusal("plugsched run switch.toml cpusched=a:ule") == Has{"switch.toml:2: a.slice"});
}

TEST_CASE_FIXTURE(Labels, "a file of the whole name is that file") {
  Output("cp build/tests/buggy.so old.so; mkdir old:.; cp build/tests/grudge.so old:./old.so");
  CHECK(Output("plugsched list old:./old.so") == Has{"grudge"});
  CHECK(Output("plugsched list new:./old.so") == Has{"new.bug=none"});
}

TEST_CASE_FIXTURE(Labels, "two builds of a plugin whose class is not hidden keep their own code") {
  Output("sed -e 's/^namespace {/inline namespace mine {/' " SOURCE_DIR
         "/docs/tutorial/mine.cc > mine.cc && c++ -std=c++20 -shared -fPIC -I" SOURCE_DIR
         "/framework/abi mine.cc -o old.so && cp old.so new.so");
  CHECK(Output("plugsched list old:./old.so new:./new.so") == Has{"\nnew "});
}

TEST_CASE_FIXTURE(Labels, "the command that repeats a failure keeps the label") {
  Write("switch.toml", hogs + "switch = [{ at = '1ms', cpusched = 'ule' }]");
  const CommandResult failed = (*this)(
      "plugsched compare switch.toml cpusched=good:ule,bad:build/tests/unruly.so good.slice=2 "
      "bad.vice=crashes");
  CHECK(failed.status == 3);
  const std::string command =
      "plugsched run switch.toml cpusched=bad:build/tests/unruly.so bad.vice=crashes --seed 1";
  CHECK(failed.err == Has{command});
  CHECK((*this)(command).status == 3);
}

TEST_CASE_FIXTURE(Labels, "a labelled plugin file is guarded like any other") {
  Output("cp build/tests/buggy.so old.so");
  CHECK(Refusal("plugsched run hogs.toml cpusched=a:./old.so -o old.so") == Has{"old.so"});
  Output("plugsched matrix hogs.toml cpusched=a:./old.so --shard 1/1 -o shard.jsonl");
  CHECK(Refusal("plugsched merge shard.jsonl --no-workload-plugins") == Has{"refuses it"});
  Output("cp build/tests/grudge.so old.so");
  CHECK(Refusal("plugsched merge shard.jsonl") == Has{"have changed"});
}

TEST_CASE_FIXTURE(Labels, "several values for a tunable are pointed to sweep") {
  for (const std::string words :
       {"compare hogs.toml cpusched=ule ule.slice=1..5", "run hogs.toml cpusched=a:ule a.slice=2,4",
        "check cpusched=cfs cfs.latency_ns=1ms..5ms"}) {
    CHECK(Refusal("plugsched " + words) == Has{"plugsched sweep"});
  }
  for (const std::string length : {"1ms..5ms", "1ms-5ms"})
    CHECK_FALSE(Refusal("plugsched run hogs.toml --duration " + length) ==
                Has{"a range is 1ms..5ms"});
}

}  // namespace
}  // namespace plugsched
