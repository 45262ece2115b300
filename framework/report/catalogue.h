// What `plugsched list` prints: the known schedulers, or the tunables of the named schedulers.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "framework/model/setting.h"

namespace plugsched {

// What a plugin says about itself.
struct SchedulerInfo {
  std::string name;
  std::string summary;
  std::string fidelity;  // how closely it follows its original
  bool is_default = false;
  std::vector<Tunable> tunables;
  std::vector<Tunable> attributes;
  bool knows_cgroups = false;    // it follows their weights; the core enforces quotas for all
  bool has_fair_server = false;  // under realtime_limit, in place of real-time throttling
};

std::string SchedulersText(const std::vector<SchedulerInfo>& schedulers, size_t width);
std::string SchedulersCsv(const std::vector<SchedulerInfo>& schedulers);
std::string SchedulersJson(const std::vector<SchedulerInfo>& schedulers);

std::string TunablesText(const std::vector<SchedulerInfo>& schedulers, size_t width);
std::string TunablesCsv(const std::vector<SchedulerInfo>& schedulers);

}  // namespace plugsched
