#include "framework/os/plugin_activity.h"

#include <sys/wait.h>

#include <cstdio>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "framework/model/text.h"

namespace plugsched {
namespace {

PluginActivity* shared_activity = nullptr;

}  // namespace

void PluginActivity::SetPlugin(std::string_view name) {
  plugin[name.copy(plugin.data(), plugin.size() - 1)] = '\0';
}

std::string PluginActivity::Describe(std::string_view failure) const {
  const std::string name = Printable(plugin.data());
  const std::string what(failure);
  if (name.empty()) return "the run " + what;
  if (hook == nullptr) return absl::StrCat(name, ": outside the plugin's hooks, the run ", what);
  if (hook == kWhileLoading)
    return absl::StrCat(name, ": in ", hook, ", or while loading, the plugin ", what);
  return absl::StrCat(name, ": in its hook ", hook, ", the plugin ", what);
}

void ShareActivity(PluginActivity& activity) { shared_activity = &activity; }

PluginActivity* SharedActivity() { return shared_activity; }

std::string DescribeEnd(int wait_status) {
  return WIFSIGNALED(wait_status) ? absl::StrCat("crashed: ", strsignal(WTERMSIG(wait_status)))
                                  : absl::StrCat("called exit(", WEXITSTATUS(wait_status), ")");
}

StdoutToStderr::StdoutToStderr()
    : original_(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)) {
  static_cast<void>(std::fflush(stdout));
  // Text left in a buffer would be lost in a crash, when it is needed most.
  static_cast<void>(std::setvbuf(stdout, nullptr, _IONBF, 0));
  if (original_) dup2(STDERR_FILENO, STDOUT_FILENO);
}

StdoutToStderr::~StdoutToStderr() {
  static_cast<void>(std::fflush(stdout));
  if (original_) dup2(*original_, STDOUT_FILENO);
}

}  // namespace plugsched
