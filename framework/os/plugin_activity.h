// Records which plugin code a process is running. The record lives in memory that the process
// shares with its parent, so the parent can still name the hook after a crash or during a hang.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "framework/os/descriptor.h"

namespace plugsched {

// Stands in for a hook's name while a plugin file's initialisers and its entry point run.
inline constexpr std::string_view kWhileLoading = "plugsched_entry";

struct PluginActivity {
  void SetPlugin(std::string_view name);

  // Says where `failure` happened, as in "mine: in its hook pick, the plugin hung".
  std::string Describe(std::string_view failure) const;

  // The running hook, or null. It points to a literal, so the address is valid in the parent too.
  const char* hook = nullptr;
  uint64_t heartbeats = 0;  // goes up at each call of a hook
  std::array<char, 256> plugin{};
};

// From now on, every plugin in this process keeps `activity` up to date. A child calls this just
// after the fork, before it has other threads.
void ShareActivity(PluginActivity& activity);

// Gives null unless ShareActivity has been called.
PluginActivity* SharedActivity();

// Words a status from waitpid, as in "crashed: Segmentation fault" or "called exit(0)".
std::string DescribeEnd(int wait_status);

// While one exists, whatever is printed to standard output goes to standard error, so that a
// plugin's debugging output cannot get into the results.
class StdoutToStderr {
 public:
  StdoutToStderr();
  StdoutToStderr(const StdoutToStderr&) = delete;
  StdoutToStderr& operator=(const StdoutToStderr&) = delete;
  ~StdoutToStderr();

 private:
  Descriptor original_;
};

}  // namespace plugsched
