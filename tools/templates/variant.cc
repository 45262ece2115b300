// my_scheduler is a variant of @ORIGINAL@. Its policy is in the folder schedulers/@ORIGINAL@,
// so make your changes there. This file only gives the plugin its own name and description.
#include "plugsched/abi.h"

// This is the plugsched_entry in schedulers/@ORIGINAL@, which CMakeLists.txt renames.
extern "C" const ps_plugin* original_entry();

namespace {

ps_plugin Renamed(ps_plugin plugin) {
  plugin.name = "my_scheduler";
  plugin.summary = "A variant of @ORIGINAL@";
  // The original's claim to match a real kernel does not hold once the policy is changed.
  plugin.fidelity = nullptr;
  return plugin;
}

}  // namespace

const ps_plugin* plugsched_entry() {
  static const ps_plugin kPlugin = Renamed(*original_entry());
  return &kPlugin;
}
