// The readers of single values, of a what-if, of the boot line and of the command line.
#include "absl/strings/str_split.h"
#include "framework/input/cgroup_values.h"
#include "framework/input/document.h"
#include "framework/input/formula.h"
#include "framework/input/value_list.h"
#include "framework/input/values.h"
#include "framework/input/what_if.h"
#include "framework/input/workload_reader.h"
#include "framework/live/daemon/boot_line.h"
#include "framework/sim/simulator.h"
#include "framework/study/goal.h"
#include "tests/fuzz/fuzz.h"
#include "tools/plugsched/command_line.h"

namespace plugsched {
namespace {

void ReadAsTunables(const std::string& text) {
  const std::vector<Tunable> kinds{{.unit = "ms", .min = -500, .max = 500},
                                   {.min = INT64_MAX - 500, .max = INT64_MAX},
                                   {.type = PS_TUNABLE_DURATION, .max = 500},
                                   {.type = PS_TUNABLE_FLAG, .max = 1},
                                   {.type = PS_TUNABLE_CHOICE, .choices = {"pb", "eb"}, .max = 1}};
  for (const Tunable& kind : kinds) {
    const absl::StatusOr<std::vector<int64_t>> values = ParseValueList(text, kind);
    RequireSoundRefusal(values.status());
    for (const int64_t value : values.value_or(std::vector<int64_t>())) {
      Require(kind.Parse(kind.Format(value)).value_or(~value) == value, "a value is not kept");
    }
  }
}

void ReadAsValues(const std::string& text) {
  const absl::StatusOr<Duration> length = ParseDuration(text);
  Require(!length.ok() || ParseDuration(FormatDuration(*length)) == length, "a length is not kept");
  const absl::StatusOr<Span> span = ParseSpan(text);
  Require(!span.ok() || (Duration(0) <= span->low && span->low <= span->high), "a span is wrong");
  for (const absl::Status& status :
       {length.status(), span.status(), ParseCpuList(text).status(), ParsePolicy(text).status(),
        ParseCpuMax(text).status(), ParseCgroupPath(text).status(), Goal::Parse(text).status(),
        ParseFormula(text, {}).status(), SplitCheck(text).status(),
        ParseBound(text, Unit::kTime).status(), ParseBound(text, Unit::kPercent).status()}) {
    RequireSoundRefusal(status);
  }
}

void ReadAsWhatIf(const std::string& text) {
  const absl::Status parsed = ParseWhatIf(text).status();
  RequireSoundRefusal(parsed);
  if (!parsed.ok()) return;
  absl::StatusOr<Workload> workload = ParseWorkload(R"(
    until = "a"
    task = [{ name = "a", do = ["fork b:1", "fork b:1 max 1", "join", "barrier x"] },
            { name = "b:1", forked = true, do = ["run 1ms", "nice 5 for c"] },
            { name = "c", count = 2, cgroup = "/g/h", do = ["run 1ms", "barrier x"] }])",
                                                    "words");
  Require(workload.ok(), "the workload for what-ifs is refused");
  const absl::Status applied = ApplyWhatIfs({text}, nullptr, *workload);
  RequireSoundRefusal(applied);
  if (!applied.ok()) return;
  const absl::StatusOr<RunResult> result = Simulate(*workload, BuiltInPlugins().front());
  RequireSoundRefusal(result.status());
  Require(!result.ok() || !result->cut_short, "a what-if causes a deadlock");
}

void ReadAsCommandLine(const std::string& text) {
  const Verb verb{
      .name = "sweep",
      .options = {{"cpusched", "NAME"}, {"output,o", "FILE"}, {"slurm"}, {"param", "NAME=VALUE"}},
      .takes_command = text.size() % 2 == 0};
  const absl::StatusOr<CommandLine> line =
      CommandLine::Parse(verb, absl::StrSplit(text, absl::ByAnyChar({" \0", 2})));
  RequireSoundRefusal(line.status());
  if (line.ok()) Require(Printable(line->typed()) == line->typed(), "a command is unsafe to show");
}

}  // namespace

void FuzzWords(const std::string& bytes) {
  ReadAsValues(bytes);
  ReadAsTunables(bytes);
  ReadAsWhatIf(bytes);
  ReadAsCommandLine(bytes);
  for (const Setting& setting : ParseBootLine(bytes).dotted) {
    Require(setting.name.find('=') == std::string::npos, "a boot word is split late");
  }
  const absl::StatusOr<Node> quoted = ParseToml("key = " + TomlString(bytes), "words");
  Require(quoted.ok(), "quoted text is refused: " + quoted.status().ToString());
  Require(Printable(bytes) != bytes || quoted->Find("key")->text == bytes, "text is not kept");
}

}  // namespace plugsched
