// The mean and standard deviation of one metric over several seeds.
#pragma once

#include <optional>
#include <vector>

namespace plugsched {

struct Spread {
  double mean = 0;
  double deviation = 0;  // the sample's standard deviation; 0 for one seed

  // Gives nothing if any seed had no value.
  static std::optional<Spread> Of(const std::vector<std::optional<double>>& values);
};

}  // namespace plugsched
