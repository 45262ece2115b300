#include "framework/study/kernel_check.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "framework/report/run_data.h"
#include "framework/report/run_text.h"

namespace plugsched {
namespace {

constexpr size_t kMaxFigures = 60;
constexpr std::array<std::string_view, 3> kVerdictNames{"close", "far", "unknown"};

std::string SubjectOf(const FigurePair& figure) {
  if (figure.is_request) return "request " + figure.subject;
  return figure.settings.empty() ? figure.subject : figure.subject + " (" + figure.settings + ")";
}

std::string Shown(const FigurePair& figure, const Measurement& measurement) {
  return FormatMeasurement(measurement, InfoOf(figure.metric).unit);
}

// Of a long list, the table keeps the first figures and the first of those that are far.
std::string FiguresTable(const KernelCheck& check, bool every_task) {
  std::vector<Row> rows{{"TASKS", "FIGURE", "KERNEL", "MODEL"}};
  if (check.closeness.verdict != Closeness::Verdict::kUnknown)
    rows.front().emplace_back("TOLERANCE");
  int64_t unlisted = 0;
  for (const FigurePair& figure : check.closeness.figures) {
    if (!every_task && rows.size() > (figure.IsFar() ? 2 : 1) * kMaxFigures) {
      ++unlisted;
      continue;
    }
    const MetricInfo& metric = InfoOf(figure.metric);
    Row& row = rows.emplace_back(Row{SubjectOf(figure), std::string(metric.label),
                                     Shown(figure, figure.kernel), Shown(figure, figure.model)});
    if (figure.tolerance) row.push_back(FormatValue(figure.tolerance, metric.unit));
    if (figure.IsFar()) row.emplace_back("far");
  }
  if (rows.size() == 1) return "";
  std::string text = "\n" + Columns(rows, "<<>");
  if (unlisted > 0)
    absl::StrAppend(&text, "--all-tasks lists ", Counted(unlisted, "more figure"), ".\n");
  return text;
}

}  // namespace

std::string ClosenessLine(const Closeness& closeness) {
  if (closeness.verdict == Closeness::Verdict::kUnknown)
    return "Closeness unknown: " + closeness.obstacle + ".";
  const std::vector<FigurePair>& figures = closeness.figures;
  const int64_t judged = std::ranges::count_if(
      figures, [](const FigurePair& figure) { return figure.tolerance.has_value(); });
  const int64_t far = std::ranges::count_if(figures, &FigurePair::IsFar);
  const FigurePair& worst = *std::ranges::max_element(figures, {}, &FigurePair::Distance);
  return absl::StrCat(far == 0 ? "Close: " : "Far: ", "the kernel is within the tolerance on ",
                      judged - far, " of ", Counted(judged, "figure"), ". The farthest is the ",
                      std::string(InfoOf(worst.metric).label), " of ", Printable(SubjectOf(worst)),
                      ", with ", Shown(worst, worst.kernel), " against the model's ",
                      Shown(worst, worst.model), ".");
}

std::string KernelCheckText(const RunResult& kernel, const KernelCheck& check, bool every_task,
                            size_t width) {
  const std::optional<Duration>& outsiders = check.disturbance.outsiders;
  std::string text = Wrapped(
      "Kernel: ",
      absl::StrCat("Linux ", Printable(check.release), ", on its CPU", kernel.cpus > 1 ? "s " : " ",
                   absl::StrJoin(check.kernel_cpus, ","), ", of which other processes took ",
                   outsiders ? absl::StrFormat("%.1f%%", PercentOfCpus(*outsiders, kernel))
                             : "an unknown part"),
      width);
  text += Wrapped(
      "Model:  ", absl::StrCat(SchedulerWithSettings(check.model), " at HZ ", check.model.hz),
      width);
  for (const std::string& assumption : check.assumptions)
    text += Wrapped("  - ", assumption, width);
  return absl::StrCat("\n", text, FiguresTable(check, every_task), "\n",
                      Wrapped("", ClosenessLine(check.closeness), width));
}

void WriteKernelCheck(JsonWriter& json, const KernelCheck& check) {
  json.Key("kernel").Object([&] {
    json.Field("release", check.release);
    json.Field("cpus", check.kernel_cpus);
    json.Field("outsiders_ns", check.disturbance.outsiders);
    json.Field("stalled_ns", check.disturbance.stalled);
    json.Field("arrival_delay_ns", check.disturbance.arrival_delay);
  });
  json.Key("model").Object([&] {
    json.Field("assumptions", check.assumptions);
    WriteRun(json, check.model);
  });
  const Closeness& closeness = check.closeness;
  json.Key("closeness").Object([&] {
    json.Field("verdict", kVerdictNames[static_cast<size_t>(closeness.verdict)]);
    json.Field("summary", ClosenessLine(closeness));
    json.Objects("figures", closeness.figures, [&](const FigurePair& figure) {
      json.Field(figure.is_request ? "request" : "group", figure.subject);
      if (!figure.settings.empty()) json.Field("settings", figure.settings);
      json.Field("metric", InfoOf(figure.metric).name);
      json.Field("unit", NameOf(InfoOf(figure.metric).unit));
      json.Field("kernel", figure.kernel.value);
      json.Field("model", figure.model.value);
      json.Field("tolerance", figure.tolerance);
      json.Field("close", figure.tolerance ? std::optional(!figure.IsFar()) : std::nullopt);
    });
  });
}

}  // namespace plugsched
