// What the parts of the rt-app reader share while they read one file.
#pragma once

#include <cstdint>
#include <limits>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "framework/input/document.h"
#include "framework/input/draft.h"
#include "framework/model/status.h"

namespace plugsched {

inline constexpr int64_t kRtAppLargestInteger = std::numeric_limits<int32_t>::max();

// A workload that is being read from an rt-app file, and the warnings given so far.
struct RtAppDraft : WorkloadDraft {
  using WorkloadDraft::WorkloadDraft;

  // Adds a warning, unless there is already one on the same topic.
  template <class... Parts>
  void Warn(const std::string& topic, const Node& node, const Parts&... parts) {
    if (warned.insert(topic).second) {
      workload.warnings.push_back(absl::StrCat(node.origin().Prefix(), parts...));
    }
  }

  // rt-app ignores unknown keys. By custom, keys that begin with "_" are comments.
  void WarnOfUnknownKey(const Node& node, const std::vector<std::string>& valid) {
    if (node.key.starts_with('_')) return;
    const auto nearest = Nearest(node.key, valid);
    Warn("key " + node.key, node, "the unknown key ", Quoted(node.key), " is ignored, as in rt-app",
         nearest ? absl::StrCat("; did you mean ", Quoted(*nearest), "?") : "");
  }

  std::set<std::string> warned;
  std::set<std::string> resumed_channels;  // the names in all "resume" events
  const Node* resources = nullptr;         // the table at the top of the file
};

// The task whose events are being read.
struct RtAppTask {
  std::string name;  // as written in the file; another task may have the same name
  int index = 0;
  int instances = 1;

  std::string PrivateTimer(const std::string& ref) const { return absl::StrCat(index, "/", ref); }
};

inline absl::StatusOr<Duration> Microseconds(const Node& node) {
  PS_ASSIGN_OR_RETURN(const int64_t count, node.Integer(0, kLongestRun.count() / 1000));
  return std::chrono::microseconds(count);
}

inline Step TimedStep(Action action, Duration length, int line, int object = kNoObject) {
  return {.action = action, .object = object, .span = Span::Exactly(length), .line = line};
}

}  // namespace plugsched
