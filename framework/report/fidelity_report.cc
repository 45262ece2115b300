#include "framework/report/fidelity_report.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "framework/report/table.h"

namespace plugsched {
namespace {

constexpr double kTrustedPercent = 10;

std::optional<double> ErrorPercent(const Fidelity& fidelity) {
  if (!fidelity.replayed || fidelity.recorded.elapsed == Duration(0)) return std::nullopt;
  return 100 *
         (std::chrono::duration<double>(fidelity.replayed->elapsed) / fidelity.recorded.elapsed -
          1);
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
      fidelity.hz,
      std::abs(error) > kTrustedPercent ? " The replay does not match the recording closely." : "");
}

}  // namespace

std::string FidelityText(const std::optional<Fidelity>& fidelity, size_t width) {
  if (!fidelity) return "";
  std::string text = Wrapped("Fidelity: ", Line(*fidelity), width);
  for (const Caveat& caveat : fidelity->caveats) text += Wrapped("  - ", caveat.message, width);
  return text;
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
    json.Objects("caveats", fidelity.caveats, [&](const Caveat& caveat) {
      json.Field("kind", caveat.kind);
      json.Field("count", caveat.count);
      json.Field("message", caveat.message);
    });
  });
}

}  // namespace plugsched
