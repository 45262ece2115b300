// The default reference scheduler of a hunt. It is as close to perfectly fair as is cheap to
// simulate.
#pragma once

#include "framework/core/plugin.h"

namespace plugsched {

const Plugin& IdealPlugin();

}  // namespace plugsched
