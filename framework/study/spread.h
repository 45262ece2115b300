// The mean and standard deviation of one metric over several seeds.
#pragma once

#include <optional>
#include <vector>

namespace plugsched {

// How one metric varies over the seeds. docs/results.md defines "within the spread".
struct Spread {
  double mean = 0;
  double deviation = 0;  // the sample's standard deviation; 0 for one seed

  // Gives nothing if any seed had no value.
  static std::optional<Spread> Of(const std::vector<std::optional<double>>& values);

  // Returns whether chance alone could make two single runs differ by as much as these two means
  // do.
  bool Overlaps(const Spread& other) const;
};

}  // namespace plugsched
