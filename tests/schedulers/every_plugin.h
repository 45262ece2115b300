// For the tests that every built-in plugin must pass.
#pragma once

#include <cstdlib>
#include <vector>

#include "framework/core/plugin.h"
#include "framework/report/workload_toml.h"
#include "framework/study/generate/random_workload.h"

namespace plugsched {

// All of them; or only the one that the environment variable PLUGSCHED_ONLY names.
inline std::vector<Plugin> PluginsUnderTest() {
  std::vector<Plugin> plugins = BuiltInPlugins();
  if (const char* only = std::getenv("PLUGSCHED_ONLY")) {
    std::erase_if(plugins, [&](const Plugin& plugin) { return plugin.name() != only; });
  }
  return plugins;
}

// A random [machine] table.
inline std::string MachineOf(uint64_t seed) {
  return WorkloadToml({.machine = RandomWorkload(seed).machine});
}

// PLUGSCHED_SEEDS asks for a longer search than `usual`.
inline uint64_t SeedsToTry(uint64_t usual) {
  const char* seeds = std::getenv("PLUGSCHED_SEEDS");
  return seeds != nullptr ? std::strtoull(seeds, nullptr, 10) : usual;
}

}  // namespace plugsched
