// One figure over several seeds.
#pragma once

#include <optional>
#include <vector>

namespace plugsched {

struct Spread {
  double mean = 0;
  double deviation = 0;  // the sample's standard deviation; 0 for one seed

  // Nothing, unless every seed gave a value.
  static std::optional<Spread> Of(const std::vector<std::optional<double>>& values);

  // Could chance alone make two single runs differ as much as these means do?
  bool Overlaps(const Spread& other) const;
};

}  // namespace plugsched
