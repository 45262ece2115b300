#include "framework/input/machine_reader.h"
#include "framework/input/values.h"
#include "framework/input/workload_reader.h"
#include "framework/os/text_file.h"
#include "tests/support/scratch_file.h"
#include "tests/support/simulate.h"

namespace plugsched {
namespace {

std::string TomlRefusal(const std::string& text) { return ErrorOf(TryRun("round_robin", text)); }

std::string RefusalOfTask(const std::string& keys) {
  return TomlRefusal("[[task]]\nname = 't'\n" + keys);
}

std::string RefusalOfSteps(const std::string& steps) {
  return RefusalOfTask("do = [" + steps + "]");
}

TEST_CASE("an error gives the file, the line, what was found and what would do") {
  CHECK(RefusalOfTask("do = [\n'run 1ms',\n'slep 5ms']") ==
        R"(test:5: unknown step "slep 5ms"; did you mean "sleep"?)");
  CHECK(RefusalOfTask("nise = 1") == R"(test:3: unknown key "nise"; did you mean "nice"?)");
  CHECK(RefusalOfTask("nice = 21") == "test:3: nice 21 is out of range; use -20 to 20");
  CHECK(TomlRefusal("\nduration = 60") == Has{"test:2: duration: the duration \"60\" has no unit"});
  CHECK(TomlRefusal("\n\nduration = 60s") == Has{"test:3: not valid TOML"});
  CHECK(TomlRefusal("") == Has{"no [[task]]"});
  CHECK(TomlRefusal("[task]\nname = 'a'") == Has{"double brackets"});
}

TEST_CASE("values that could mean two things, or nothing, are refused") {
  CHECK(RefusalOfTask("cpus = 2") == Has{"a list of CPUs"});
  CHECK(RefusalOfTask("cpus = [2]\ndo = ['run 1s']") == Has{"test:3: there is no CPU 2"});
  CHECK(RefusalOfTask("count = 1.5") == Has{"whole number"});
  CHECK(RefusalOfTask("repeat = 0") == Has{"from 1 up"});
  CHECK(RefusalOfTask("policy = 'fifo'") == Has{"takes a priority"});
  CHECK(RefusalOfSteps("") == Has{"not an empty list"});
  CHECK(RefusalOfSteps("'run'") == Has{"it goes like this: run 5ms"});
  CHECK(RefusalOfSteps("'yield 1'") == Has{"it goes like this"});
  CHECK(RefusalOfSteps("'run 3ms..1ms'") == Has{"backwards"});
  CHECK(RefusalOfSteps("'run 1ms +- 2ms'") == Has{"could be negative"});
  CHECK(RefusalOfSteps("'period 0'") == Has{"above 0"});
  CHECK(TomlRefusal("seed = 1\nmachine = { cpus = 2, speed = [1] }") == Has{"1 speed for 2 CPUs"});
  CHECK(TomlRefusal("seed = 1\nmachine = { cpus_per_core = 2, cpus_per_node = 3 }") ==
        Has{"multiple of cpus_per_core"});
}

TEST_CASE("a misspelt object is caught, although objects need no declaration") {
  CHECK(RefusalOfSteps("'lock table', 'unlock tabel'") ==
        Has{"\"tabel\"; did you mean \"table\"?"});
  CHECK(RefusalOfSteps("'unlock m', 'lock m'") == Has{"does not hold mutex"});
  CHECK(RefusalOfSteps("'post slots', 'take slot'") == Has{"did you mean \"slots\"?"});
  CHECK(RefusalOfSteps("'write out'") == Has{"no step reads from pipe"});
  CHECK(RefusalOfSteps("'fork tt'") == Has{"unknown task \"tt\""});
  CHECK(RefusalOfSteps("'disk sda 1ms'") == Has{"[machine.device.sda]"});
  CHECK(RefusalOfTask("do = ['barrier all']\n[barrier.al]") == Has{"did you mean \"all\"?"});
  CHECK(RefusalOfTask("count = 0\ndo = ['run 1s']") == Has{"no step forks"});
  CHECK(RefusalOfTask("[[task]]\nname = 't'") == Has{"line 1 has a task called \"t\" already"});
}

TEST_CASE("a workload or a variant adds a device to a named machine") {
  const std::string task = "task = [{ name = 't', do = ['run 1ms'] }]\n";
  const std::string named = "machine = '" SOURCE_DIR "/configs/machines/desktop-smt.toml'\n";
  const std::string base = "machine.base = '" SOURCE_DIR "/configs/machines/desktop-smt.toml'\n";
  Machine expected = Ok(ParseWorkload(task + named, "test")).machine;
  expected.devices.push_back({.name = "gpu", .depth = 2});
  for (const std::string& machine :
       {named + "[machine.device.gpu]\ndepth = 2", named + "machine.device.gpu.depth = 2",
        base + "machine.device.gpu.depth = 2",
        named + "[[variant]]\nname = 'v'\nmachine.device.gpu.depth = 2",
        "machine = { cpus = 3, device.gpu.depth = 2 }\n[[variant]]\nname = 'v'\n" + base}) {
    const Workload workload = Ok(ParseWorkload(task + machine, "test"));
    const Workload& last = workload.variants.empty() ? workload : workload.variants.back();
    CHECK_MESSAGE((last.machine == expected), machine);
  }
  CHECK(TomlRefusal(task + named + "machine.cpus = 2") == Has{"test:3: only devices can be added"});
  CHECK(TomlRefusal(task + "[[variant]]\n" + named + "[variant.machine.device.gpu]") ==
        Has{"machine.base = "});
}

TEST_CASE("deep nesting is refused, not recursed into") {
  std::string dotted;
  for (int i = 0; i < 100'000; ++i) dotted += "a.";
  CHECK(TomlRefusal(dotted + "a = 1") == Has{"nested"});
  CHECK(TomlRefusal("a = " + std::string(100'000, '[')) == Has{"nested"});
  CHECK(TomlRefusal("{\"a\":" + std::string(100'000, '[')) == Has{"nested"});
}

TEST_CASE("spans and CPU lists") {
  CHECK(Ok(ParseSpan("1 ms .. 2.5 ms")) == Span{1ms, 2500us});
  CHECK(Ok(ParseSpan("10ms \u00b1 10%")) == Span{9ms, 11ms});
  CHECK(Ok(ParseSpan("10ms+-3ms")) == Span{7ms, 13ms});
  CHECK(Ok(ParseSpan("Exp 5ms")) == Span{5ms, 5ms, true});
  CHECK(Ok(ParseCpuList("6, 0-2")) == std::vector{0, 1, 2, 6});
}

TEST_CASE("tunables keep the order in which they are written") {
  const Workload workload = Ok(ParseWorkload(R"(
    task = [{ name = "t", do = ["Run 1.5MS"] }]
    [tunables]
    ule.slice = 25
    ule.ipiwakeup.enabled = false
    "ule.balance" = 0)",
                                             "test"));
  REQUIRE(workload.tunables.size() == 3);
  CHECK(workload.tunables[1].name == "ule.ipiwakeup.enabled");
  CHECK(workload.tunables[1].value == "false");
  CHECK(workload.tunables[2].origin.line == 6);
  CHECK(workload.tasks[0].steps[0].span.low == 1500us);
}

TEST_CASE("text is the same however it was saved") {
  using namespace std::string_literals;  // NOLINT(google-build-using-namespace)
  const std::string clean = "a\u00e9\nb\n";
  const auto read = [](const std::string& bytes) {
    return ReadTextFile(ScratchFile(bytes).path());
  };
  CHECK(Ok(read("\ufeffa\u00e9\r\nb\r")) == clean);
  CHECK(Ok(read("\xff\xfe\x61\0\xe9\0\n\0b\0\n\0"s)) == clean);
  CHECK(Ok(read("\0a\0\xe9\0\n\0b\0\n"s)) == clean);
  CHECK(ErrorOf(read("a\nb\xe9\n")) == Has{":2: this is not UTF-8"});
  CHECK(ErrorOf(read("\177ELF\0\0"s)) == Has{"not a text file"});
  CHECK(ErrorOf(ReadTextFile(SOURCE_DIR)) == Has{"Is a directory"});
}

TEST_CASE("the shipped machines are what their names say") {
  const auto last_cpu = [](const std::string& name) {
    return Ok(ReadMachineFile(SOURCE_DIR "/configs/machines/" + name + ".toml")).Layout().back();
  };
  CHECK(last_cpu("one-cpu").core == 0);
  CHECK(last_cpu("desktop-smt").core == 7);
  CHECK(last_cpu("two-nodes").node == 1);
  CHECK(last_cpu("big-little").cache == 1);
}

}  // namespace
}  // namespace plugsched
