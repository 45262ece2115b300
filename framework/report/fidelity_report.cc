#include "framework/report/fidelity_report.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "framework/model/metric.h"
#include "framework/model/recorded_host.h"
#include "framework/model/text.h"

namespace plugsched {
namespace {

constexpr size_t kMaxBusyTasksInText = 6;

std::optional<double> ErrorPercent(const Fidelity& fidelity) {
  if (!fidelity.replayed || fidelity.recorded.elapsed == Duration(0)) return std::nullopt;
  return 100 *
         (std::chrono::duration<double>(fidelity.replayed->elapsed) / fidelity.recorded.elapsed -
          1);
}

// Some doubts come from guesses in reading the trace, and not from a mismatch.
const char* Conclusion(const Fidelity& fidelity) {
  const bool differs = std::ranges::any_of(fidelity.doubts, [](const Caveat& doubt) {
    return doubt.kind == "elapsed" || doubt.kind == "share" || doubt.kind == "wait" ||
           doubt.kind == "latency";
  });
  return differs ? " The replay does not match the recording closely." : "";
}

std::string Line(const Fidelity& fidelity) {
  const Timing& recorded = fidelity.recorded;
  if (!fidelity.replayed) {
    return absl::StrCat("elapsed ", FormatRoughly(recorded.elapsed),
                        " recorded; total wait for a CPU ", FormatRoughly(recorded.wait),
                        " recorded. The trace could not be replayed under ", fidelity.scheduler,
                        ", so there is nothing to compare these times with.");
  }
  const double error = ErrorPercent(fidelity).value_or(0);
  return absl::StrFormat(
      "elapsed %s recorded, %s replayed (%+.1f%%); total wait for a CPU %s recorded, %s replayed. "
      "This check replayed the trace under %s at HZ %d.%s",
      FormatRoughly(recorded.elapsed), FormatRoughly(fidelity.replayed->elapsed), error,
      FormatRoughly(recorded.wait), FormatRoughly(fidelity.replayed->wait), fidelity.scheduler,
      fidelity.hz, Conclusion(fidelity));
}

// The other caveats are about the guesses that a replay needs.
bool ConcernsRecording(const Caveat& caveat) {
  return caveat.damage || caveat.kind == "cpu_numbers" || caveat.kind == "missing_wakeups" ||
         caveat.kind == "unseen_start" || caveat.kind == "cut_off" || caveat.kind == "unknown_time";
}

std::string RecordingText(const Fidelity& fidelity, size_t width) {
  std::string text = "This is the traced kernel's own schedule, not a simulation.\n";
  for (const Caveat& caveat : fidelity.caveats) {
    if (ConcernsRecording(caveat)) text += Wrapped("  - ", caveat.message, width);
    if (caveat.kind == "no_wakeups")
      text +=
          Wrapped("  - ", "no wake-up events, so a wait after a wake-up counts as sleep", width);
  }
  return text;
}

void WriteCaveats(JsonWriter& json, const char* key, const std::vector<Caveat>& caveats) {
  json.Objects(key, caveats, [&](const Caveat& caveat) {
    json.Field("kind", caveat.kind);
    json.Field("count", caveat.count);
    json.Field("message", caveat.message);
  });
}

void WriteTaskFigures(JsonWriter& json, const char* key, const TaskFigures& figures) {
  json.Key(key).Object([&] {
    json.Field("run_ns", figures.run);
    json.Field("wait_ns", figures.wait);
    json.Field("share_percent", 100 * figures.share);
    json.Field("latency_p99_ns", figures.latency_p99);
  });
}

}  // namespace

std::string FidelityText(const std::optional<Fidelity>& fidelity, size_t width) {
  if (!fidelity) return "";
  std::string text = Wrapped("Fidelity: ", Line(*fidelity), width);
  for (const Caveat& doubt : fidelity->doubts) text += Wrapped("  ! ", doubt.message, width);
  for (const Caveat& caveat : fidelity->caveats) text += Wrapped("  - ", caveat.message, width);
  return text;
}

std::string TraceText(const RunResult& result, size_t width, bool with_table) {
  if (!result.fidelity) return "";
  const Fidelity& fidelity = *result.fidelity;
  if (IsRecorded(result)) return RecordingText(fidelity, width);
  std::string text = FidelityText(fidelity, width);
  if (!with_table || fidelity.doubts.empty() || fidelity.busy_tasks.empty()) return text;
  std::vector<Row> rows = BusyTaskRows(fidelity);
  rows.resize(std::min(rows.size(), 1 + kMaxBusyTasksInText));
  return absl::StrCat(text, "\n", Columns(rows, "<>"), "--recorded shows the whole recording.\n");
}

std::string DoubtSentence(const RunResult& result, const char* end) {
  if (!result.fidelity || result.fidelity->doubts.empty() || IsRecorded(result)) return "";
  return absl::StrCat("This result is in doubt, because ",
                      Printable(result.fidelity->doubts.front().message), ".", end);
}

std::vector<Row> BusyTaskRows(const Fidelity& fidelity) {
  std::vector<Row> rows{{"BUSY TASK", "%CPU recorded", "replayed", "WAIT recorded", "replayed",
                         "WAKE p99 recorded", "replayed"}};
  for (const auto& [name, recorded, replayed] : fidelity.busy_tasks) {
    const bool has_latency = recorded.latency_p99 + replayed.latency_p99 > Duration(0);
    const auto latency = [&](const TaskFigures& figures) {
      return has_latency ? FormatRoughly(figures.latency_p99) : "-";
    };
    rows.push_back({name, FormatValue(100 * recorded.share, Unit::kPercent),
                    FormatValue(100 * replayed.share, Unit::kPercent), FormatRoughly(recorded.wait),
                    FormatRoughly(replayed.wait), latency(recorded), latency(replayed)});
  }
  return rows;
}

void WriteFidelity(JsonWriter& json, const Fidelity& fidelity) {
  const auto replayed = [&](Duration Timing::* field) {
    return fidelity.replayed ? std::optional((*fidelity.replayed).*field) : std::nullopt;
  };
  json.Key("fidelity").Object([&] {
    json.Field("scheduler", fidelity.scheduler);
    json.Field("hz", fidelity.hz);
    json.Field("recorded_elapsed_ns", fidelity.recorded.elapsed);
    json.Field("replayed_elapsed_ns", replayed(&Timing::elapsed));
    json.Field("elapsed_error_percent", ErrorPercent(fidelity));
    json.Field("recorded_wait_ns", fidelity.recorded.wait);
    json.Field("replayed_wait_ns", replayed(&Timing::wait));
    WriteCaveats(json, "caveats", fidelity.caveats);
    WriteCaveats(json, "doubts", fidelity.doubts);
    json.Objects("busy_tasks", fidelity.busy_tasks, [&](const TaskFidelity& task) {
      json.Field("name", task.name);
      WriteTaskFigures(json, "recorded", task.recorded);
      WriteTaskFigures(json, "replayed", task.replayed);
    });
  });
}

}  // namespace plugsched
