// A plugin's settings, in two forms: Setting is what the user wrote, and Tunable is what the plugin
// declares.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/model/text.h"
#include "plugsched/abi.h"

namespace plugsched {

inline constexpr int kHighestTickRate = 100'000;

// A name and a value as the user wrote them. The value stays text until a plugin declares its type.
struct Setting {
  std::string name;
  std::string value;
  Origin origin;
};

// Returns the scheduler's name from a setting that is named "scheduler.tunable".
inline std::string SchedulerOf(const Setting& tunable) {
  return tunable.name.substr(0, tunable.name.find('.'));
}

// Returns the settings whose names begin with `scheduler` and a dot, with that prefix removed.
std::vector<Setting> TunablesOf(const std::string& scheduler, const std::vector<Setting>& tunables);

// A tunable or a task attribute that a plugin declares, with its value. See ps_tunable.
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

  // Parses a value for this tunable, and checks its type and range.
  absl::StatusOr<int64_t> Parse(const std::string& text) const;

  // Formats a value in the form that Parse accepts.
  std::string Format(int64_t number) const;

  // The valid values, such as "1..100" or "pb|eb".
  std::string Range() const;
};

}  // namespace plugsched
