// The default reference scheduler of a hunt. It is as close to perfectly fair as is cheap to
// simulate.
#pragma once

#include "framework/core/plugin.h"

namespace plugsched {

// A scheduler that sees flat tasks is compared with an ideal scheduler that ignores cgroups too.
const Plugin& IdealPlugin(bool honours_cgroup_weights = false);

bool IsIdeal(const Plugin& plugin);

bool HonoursCgroupWeights(const Plugin& plugin);

}  // namespace plugsched
