// Tunables and per-task attributes, declared as members of a scheduler:
//
//   sdk::Tunable slice_{*this, {.name = "slice", .help = "length of a turn", .unit = "ticks",
//                               .initial = 12, .min = 1, .max = 1000}};
#pragma once

#include <cstdint>
#include <limits>

#include "plugsched/abi.h"
#include "plugsched/sdk/services.h"
#include "plugsched/sdk/task.h"

namespace plugsched::sdk {

// See ps_tunable.
struct Setting {
  const char* name = nullptr;
  const char* help = nullptr;
  uint32_t type = PS_TUNABLE_INTEGER;
  const char* unit = nullptr;
  const char* choices = nullptr;
  int64_t initial = 0;
  int64_t min = 0;
  int64_t max = std::numeric_limits<int32_t>::max();
  const char* original = nullptr;

  ps_tunable Raw() const {
    return {sizeof(ps_tunable), type, name, help, unit, original, choices, initial, min, max};
  }
};

// The core keeps its address, so it can be neither copied nor moved.
class Tunable {
 public:
  Tunable(const Services& services, const Setting& setting) {
    const ps_tunable raw = setting.Raw();
    services.raw().declare_tunable(services.raw().core, &raw, &value_);
  }
  Tunable(const Tunable&) = delete;
  Tunable& operator=(const Tunable&) = delete;
  ~Tunable() = default;

  int64_t value() const { return value_; }
  bool enabled() const { return value_ != 0; }
  void Set(int64_t value) { value_ = value; }

  // For TunableChanged: is this the one that changed?
  bool Is(const int64_t* changed) const { return changed == &value_; }

 private:
  int64_t value_ = 0;
};

class Attribute {
 public:
  Attribute(const Services& services, const Setting& setting) {
    const ps_tunable raw = setting.Raw();
    index_ = services.raw().declare_attribute(services.raw().core, &raw);
  }

  int64_t Of(const Task& task) const { return task.raw().attributes[index_]; }
  bool Is(const ps_change_event& event) const {
    return event.change == PS_CHANGE_ATTRIBUTE && event.attribute == index_;
  }

 private:
  int32_t index_;
};

}  // namespace plugsched::sdk
