// Reads the text of a what-if. It changes or removes some tasks, or changes settings:
//
//   xz*: nice 19; cpus 0      hog.1: remove      /web: max 80ms / 100ms; burst 20ms
//   xz*: cgroup /batch; weight 10                realtime_limit 950ms / 1s
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/model/workload.h"

namespace plugsched {

// All that one what-if says.
struct ParsedWhatIf {
  bool ChangesTasks() const {
    const Properties& forced = what_if.forced;
    return what_if.remove || forced.nice || forced.policy || forced.cpus || forced.cgroup ||
           !forced.attributes.empty();
  }

  WhatIf what_if;
  std::vector<Setting> settings;  // named as built-in parameters are, such as "/web.max"
};

// A task's name may begin with a slash too, so `is_cgroup` says how to read such a subject.
absl::StatusOr<ParsedWhatIf> ParseWhatIfText(const std::string& text, bool is_cgroup);

// What comes before the colon, or an empty string.
std::string SubjectOfWhatIf(const std::string& text);

}  // namespace plugsched
