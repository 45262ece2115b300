// The yardstick of a hunt: as near to a perfectly fair scheduler as is cheap to simulate.
#pragma once

#include "framework/core/plugin.h"

namespace plugsched {

const Plugin& IdealPlugin();

}  // namespace plugsched
