/* A plugin for an ABI that does not exist yet. */
#include "plugsched/abi.h"

const ps_plugin* plugsched_entry(void) {
  static const ps_plugin kTable = {.abi_version = 99, .size = sizeof(ps_plugin), .name = "future"};
  return &kTable;
}
