// The list of built-in plugins, which the build makes from the folders under schedulers/.
#pragma once

#include <vector>

#include "plugsched/abi.h"

namespace plugsched {

using PluginEntry = const ps_plugin* (*)();

std::vector<PluginEntry> BuiltInEntries();

}  // namespace plugsched
