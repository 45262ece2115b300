// The lengths of time in a workload, which are either fixed or drawn at random at each use.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "framework/model/time.h"

namespace plugsched {

inline constexpr int kNoObject = -1;

struct Span {
  Duration low{};
  Duration high{};           // the length is uniform over low..high; kNever means no end
  bool exponential = false;  // the length is exponential instead, with mean `low`

  // The length comes from this one of Workload::distributions instead, and lies within low..high.
  int distribution = kNoObject;

  static Span Exactly(Duration length) { return {length, length}; }
  bool IsRandom() const { return exponential || low != high; }
  bool operator==(const Span&) const = default;
};

// A distribution of lengths that needs more parameters than a Span holds.
struct Distribution {
  enum class Shape : uint8_t { kChoice, kLogNormal, kPareto, kSamples };

  // One length of a weighted choice.
  struct Option {
    int64_t weight = 0;  // the options' weights add up to kWholeWeight
    Span span;
  };
  static constexpr int64_t kWholeWeight = 1'000'000'000;

  Shape shape = Shape::kChoice;
  std::string text;  // as a step writes it
  std::vector<Option> options;

  // A log-normal length is scale * e^(spread * Z), where Z is standard normal. A Pareto length is
  // scale * e^(spread * X), where X is exponential with mean 1, but always below `cutoff`. Both
  // numbers are in units of 1 / Random::kOne.
  Duration scale{};
  int64_t spread = 0;
  int64_t cutoff = 0;

  std::string file;  // the file that holds the samples
  std::shared_ptr<const std::vector<Duration>> samples;
};

}  // namespace plugsched
