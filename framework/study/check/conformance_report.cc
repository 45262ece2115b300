#include "framework/study/check/conformance_report.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "framework/model/text.h"
#include "framework/report/json.h"
#include "framework/report/table.h"

namespace plugsched {
namespace {

std::string OutcomeOf(const ScenarioResult& scenario) {
  if (scenario.broken) return "broken";
  return scenario.weaknesses.empty() ? "ok" : "weak";
}

std::string Section(const std::string& title, const std::string& lines) {
  std::string text;
  for (const absl::string_view line : absl::StrSplit(lines, '\n', absl::SkipEmpty())) {
    absl::StrAppend(&text, "    ", Printable(std::string(line)), "\n");
  }
  return text.empty() ? "" : absl::StrCat("\n", title, "\n", text);
}

std::string BreachText(const Breach& breach, size_t width) {
  return absl::StrCat("\n", Wrapped("Broken rule: ", breach.rule, width),
                      Section(absl::StrCat("The workload, shrunk from ",
                                           Counted(breach.tasks_before_shrinking, "task"), " to ",
                                           breach.tasks, ":"),
                              breach.workload),
                      Section("The last events:", absl::StrJoin(breach.last_events, "\n")),
                      breach.dump.empty() ? "\nThe plugin's dump was empty.\n"
                                          : Section("The plugin's dump:", breach.dump),
                      "\nTo repeat it: ", breach.command, "\n");
}

}  // namespace

std::string ConformanceText(const Conformance& conformance, size_t width) {
  constexpr size_t kOutcomeWidth = 8;
  std::string text;
  int runs = 0;
  int weaknesses = 0;
  for (const ScenarioResult& scenario : conformance.scenarios) {
    std::string outcome = OutcomeOf(scenario);
    outcome.resize(kOutcomeWidth, ' ');
    absl::StrAppend(&text, outcome, Printable(scenario.name), "\n");
    for (const std::string& weakness : scenario.weaknesses) {
      text += Wrapped(std::string(kOutcomeWidth + 2, ' '), weakness, width);
    }
    runs += scenario.runs;
    weaknesses += scenario.weaknesses.empty() ? 0 : 1;
  }
  if (conformance.breach) return text + BreachText(*conformance.breach, width);
  return absl::StrCat(
      text, "\n", conformance.scheduler, " broke no rule on ", Counted(runs, "workload"), ".",
      weaknesses > 0 ? " A weakness is allowed: real schedulers have them.\n" : "\n");
}

std::string ConformanceJson(const Conformance& conformance) {
  return JsonWriter::Document([&](JsonWriter& json) {
    json.Field("scheduler", conformance.scheduler);
    json.Field("passed", !conformance.breach);
    json.Objects("scenarios", conformance.scenarios, [&](const ScenarioResult& scenario) {
      json.Field("name", scenario.name);
      json.Field("outcome", OutcomeOf(scenario));
      json.Field("runs", scenario.runs);
      json.Field("weaknesses", scenario.weaknesses);
    });
    if (!conformance.breach) return;
    const Breach& breach = *conformance.breach;
    json.Key("breach").Object([&] {
      json.Field("kind", breach.kind);
      json.Field("rule", breach.rule);
      json.Field("hook", breach.hook);
      json.Field("last_events", breach.last_events);
      json.Field("dump", breach.dump);
      json.Field("tasks", breach.tasks);
      json.Field("workload", breach.saved_as);
      json.Field("command", breach.command);
    });
  });
}

std::string ConformanceCsv(const Conformance& conformance) {
  std::vector<Row> rows{{"scheduler", "scenario", "outcome", "runs", "note"}};
  for (const ScenarioResult& scenario : conformance.scenarios) {
    rows.push_back({conformance.scheduler, scenario.name, OutcomeOf(scenario),
                    std::to_string(scenario.runs),
                    scenario.broken ? conformance.breach.value_or(Breach()).rule
                                    : absl::StrJoin(scenario.weaknesses, "; ")});
  }
  return Csv(rows);
}

}  // namespace plugsched
