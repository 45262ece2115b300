#include "framework/model/claims.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"

namespace plugsched {
namespace {

constexpr std::string_view kPercentilePrefix = "response_p";

// The name and the label of Metric::kResponsePercentile end with an N.
std::string WithPercentile(std::string_view text, std::optional<double> percentile) {
  if (!percentile) return std::string(text);
  return std::string(text.substr(0, text.size() - 1)) + absl::StrFormat("%.9g", *percentile);
}

}  // namespace

std::optional<Quantity> Quantity::OfMetricNamed(const std::string& name) {
  for (const MetricInfo& info : AllMetrics()) {
    if (info.name == name && info.metric != Metric::kResponsePercentile)
      return Quantity{info.metric};
  }
  if (!name.starts_with(kPercentilePrefix)) return std::nullopt;
  std::string number = name.substr(kPercentilePrefix.size());
  // By custom, p999 means p99.9.
  if (number.size() > 2 && number.find_first_not_of('9') == std::string::npos)
    number.insert(2, ".");
  double percentile = 0;
  if (number.find_first_not_of("0123456789.") != std::string::npos ||
      !absl::SimpleAtod(number, &percentile) || percentile < 1e-6 || percentile > 100) {
    return std::nullopt;
  }
  if (percentile == 100) return Quantity{Metric::kResponseMax};
  return Quantity{.metric = Metric::kResponsePercentile, .percentile = percentile};
}

std::string Quantity::MetricName() const { return WithPercentile(InfoOf(metric).name, percentile); }

std::string Quantity::MetricLabel() const {
  return WithPercentile(InfoOf(metric).label, percentile);
}

}  // namespace plugsched
