// A metric's value in one run, together with how far that value can be trusted. A scheduler that
// gets less done can look better than it is, so everything that judges a run uses this.
//
//   const Measurement latency = MeasurementOf(result, Metric::kLatencyMax, AllTasks(result));
//   FormatMeasurement(latency, Unit::kTime)  // "≥4.00s"
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "framework/model/claims.h"

namespace plugsched {

// Why a measurement must not be taken as a good result, from the least serious to the most.
enum class Flaw : uint8_t {
  kNone,
  kUnfinished,  // the tasks had not finished when the run ended, so the true time is longer
  kBacklog,     // work was piling up, so the value depends on the length of the run
  kStarved,     // a task had long been waiting at the end, and so gave no further latencies
  kCutShort,    // a deadlock or a stall ended the run, so there is no value
};

inline constexpr std::array<std::string_view, 5> kFlawNames{"none", "unfinished", "backlog",
                                                            "starved", "cut_short"};

// One metric in one run.
struct Measurement {
  std::optional<double> value;
  bool at_least = false;  // the value counts a wait or a task that had not finished
  Flaw flaw = Flaw::kNone;
  std::string reason;  // describes the flaw after a scheduler's name: "did not finish in 2.00s"
};

Measurement MeasurementOf(const RunResult& result, Metric metric, const Selection& selection);

// Measures the quantity's metric, at its percentile if it has one.
Measurement MeasurementOf(const RunResult& result, const Quantity& quantity,
                          const Selection& selection);

// The ratio has the more serious of the two flaws.
Measurement RatioOf(const Measurement& numerator, const Measurement& denominator);

// Like FormatValue, but a lower bound begins with "≥".
std::string FormatMeasurement(const Measurement& measurement, Unit unit);

}  // namespace plugsched
