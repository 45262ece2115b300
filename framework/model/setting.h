// Settings of a plugin: as the user wrote them, and as the plugin declares them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/model/text.h"
#include "plugsched/abi.h"

namespace plugsched {

inline constexpr int kHighestTickRate = 100'000;

// The value stays text until a plugin says what type it has.
struct Setting {
  std::string name;
  std::string value;
  Origin origin;
};

// Of a tunable named "scheduler.tunable".
inline std::string SchedulerOf(const Setting& tunable) {
  return tunable.name.substr(0, tunable.name.find('.'));
}

// Of tunables so named, those of one scheduler, without its name.
std::vector<Setting> TunablesOf(const std::string& scheduler, const std::vector<Setting>& tunables);

// A tunable or attribute, with a value. See ps_tunable.
struct Tunable {
  std::string name;
  ps_tunable_type type = PS_TUNABLE_INTEGER;
  std::string help;
  std::string unit;
  std::string original;
  std::vector<std::string> choices;
  int64_t min = 0;
  int64_t max = 0;
  int64_t value = 0;
  bool given = false;  // the user set it

  // Checks the type and the range.
  absl::StatusOr<int64_t> Parse(const std::string& text) const;

  // In the form that Parse accepts.
  std::string Format(int64_t number) const;

  // "1..100", "pb|eb".
  std::string Range() const;
};

}  // namespace plugsched
