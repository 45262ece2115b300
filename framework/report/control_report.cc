#include "framework/report/control_report.h"

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "framework/report/run_data.h"

namespace plugsched {

std::string ControlText(const RunResult& result) {
  if (!result.control) return "";
  const Control& control = *result.control;
  const auto percent = [&](Duration part) {
    return 100 * std::chrono::duration<double>(part) /
           std::max(Duration(1), result.elapsed * result.cpus);
  };
  return absl::StrFormat(
      "live on Linux's CPU%s %s   unchosen threads %.2f%%   supervisor %.2f%%   outsiders %.2f%%\n"
      "decision latency p50 %s, p99 %s   lost events %d%s\n",
      result.cpus > 1 ? "s" : "", absl::StrJoin(control.kernel_cpus, ","),
      percent(control.unchosen), percent(control.supervisor), percent(control.outsiders),
      FormatRoughly(control.decision_latency.p50), FormatRoughly(control.decision_latency.p99),
      control.lost_events, control.lost_events > 0 ? ", so these figures are too low" : "");
}

void WriteControl(JsonWriter& json, const RunResult& result) {
  if (!result.control) return;
  const Control& control = *result.control;
  json.Key("control").Object([&] {
    json.Field("kernel_cpus", control.kernel_cpus);
    json.Field("unchosen_ns", control.unchosen);
    json.Field("supervisor_ns", control.supervisor);
    json.Field("outsiders_ns", control.outsiders);
    WriteLatency(json, control.decision_latency, "decision_latency_ns");
    json.Field("lost_events", control.lost_events);
    json.Field("resynchronisations", control.resynchronisations);
  });
}

}  // namespace plugsched
