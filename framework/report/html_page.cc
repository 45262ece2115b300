#include "framework/report/html_page.h"

#include "absl/strings/str_cat.h"
#include "framework/report/cgroup_report.h"
#include "framework/report/explanation_report.h"
#include "framework/report/fidelity_report.h"
#include "framework/report/html_frame.h"
#include "framework/report/run_text.h"
#include "framework/report/timeline_data.h"

namespace plugsched {

std::string PageCaveats(const RunResult& result) {
  constexpr size_t kUnwrapped = std::string::npos;
  std::string text = TraceText(result, kUnwrapped, false);
  for (const std::string& warning : result.warnings)
    absl::StrAppend(&text, "Warning: ", Printable(warning), "\n");
  return text;
}

std::string RunHtml(const WatchedRun& run, const std::string& command) {
  const RunResult& result = run.result;
  const RunTable table = TableOf(result, false);
  PageFrame frame{.title = result.WorkloadName(),
                  .command = command,
                  .verdict = RunVerdict(result),
                  .details = absl::StrCat(RunSummary(result), PageCaveats(result)),
                  .tables = {{"Tasks", table.rows, table.note}}};
  if (const RunTable cgroups = CgroupTableOf(result, false); !cgroups.rows.empty())
    frame.tables.push_back({"Cgroups", cgroups.rows, cgroups.note});
  if (const RunTable responses = ResponseTableOf(result); !responses.rows.empty())
    frame.tables.push_back({"Response times", responses.rows, responses.note});
  if (run.explanation) {
    frame.details = absl::StrCat(frame.verdict, "\n", frame.details);
    frame.verdict = ExplanationHeadline(*run.explanation, result);
    if (result.cut_short) frame.verdict += " The run was cut short.";
  }
  frame.verdict = DoubtSentence(result, " ") + frame.verdict;
  if (result.fidelity && !result.fidelity->busy_tasks.empty()) {
    frame.tables.push_back({"Fidelity", BusyTaskRows(*result.fidelity),
                            "The replayed figures are those under " + result.fidelity->scheduler +
                                ", on the recording's machine."});
  }
  for (const Finding& finding : result.findings) frame.findings.push_back(FindingText(finding));
  return HtmlPage(frame, [&](JsonWriter& json) { WriteTimelines(json, {&run, 1}); });
}

}  // namespace plugsched
