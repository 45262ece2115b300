// Reads the "taskgroup" of an rt-app task or phase, which names a cgroup.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "framework/input/rt_app_draft.h"

namespace plugsched {

// Reads the task groups of one file. It has state, because several tasks may each give settings to
// the same cgroup.
class RtAppTaskGroups {
 public:
  explicit RtAppTaskGroups(RtAppDraft& draft) : draft_(draft) {}

  // `node` is a path, or a table such as { "path": "/a", "cpu.max": "8000 100000" }. Returns the
  // path, or nullopt for an empty string, which means that no task group is given.
  absl::StatusOr<std::optional<std::string>> Read(const Node& node);

 private:
  absl::Status ReadSettings(const Node& table, CgroupSpec& cgroup);
  absl::Status ReadSetting(const Node& member, const std::string& setting, CgroupSpec& cgroup);

  RtAppDraft& draft_;
  std::map<std::pair<std::string, std::string>, int> lines_;  // by path and setting
};

}  // namespace plugsched
