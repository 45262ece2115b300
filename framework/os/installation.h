// Finds the files that come with the program, from the program's own place. An installation can
// therefore be moved, and the build folder is laid out as one.
#pragma once

#include <string>

namespace plugsched {

// The folder that holds share/plugsched; or "" if there is none, as for a user of the library.
std::string InstallPrefix();

// These need not exist.
std::string ShippedConfigsFolder();
std::string InstalledPluginsFolder();

}  // namespace plugsched
