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

struct RtAppDraft : WorkloadDraft {
  using WorkloadDraft::WorkloadDraft;

  // Each topic is warned of once, where it first comes up.
  template <class... Parts>
  void Warn(const std::string& topic, const Node& node, const Parts&... parts) {
    if (warned.insert(topic).second) {
      workload.warnings.push_back(absl::StrCat(node.origin().Prefix(), parts...));
    }
  }

  // rt-app passes over unknown keys. By custom, those that begin with "_" are comments.
  void WarnOfUnknownKey(const Node& node, const std::vector<std::string>& valid) {
    if (node.key.starts_with('_')) return;
    const auto nearest = Nearest(node.key, valid);
    Warn("key " + node.key, node, "the unknown key ", Quoted(node.key), " is ignored, as in rt-app",
         nearest ? absl::StrCat("; did you mean ", Quoted(*nearest), "?") : "");
  }

  std::set<std::string> warned;
  std::set<std::string> resumed_channels;
  const Node* resources = nullptr;  // the table at the top of the file
};

// The task whose events are being read.
struct RtAppTask {
  std::string name;  // as the file has it, which may be another task's too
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
