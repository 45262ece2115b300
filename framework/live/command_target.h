// A command as the subject of a live run. Its threads go by the names that they give themselves.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "framework/live/command.h"
#include "framework/live/live_target.h"

namespace plugsched {

class CommandTarget : public LiveTarget {
 public:
  explicit CommandTarget(std::vector<std::string> words) : words_(std::move(words)) {}

  void Exec() override { ExecCommand(words_); }
  TaskId AddTask(Core& core, const ThreadEvent& creation, TaskId parent) override;
  void OnChange(Core& core, TaskId task, const ThreadProperties& properties) override;

  // Tasks of one name are numbered in order of creation, and make a group.
  void Report(RunResult& result) override;

 private:
  int GroupOf(const std::string& name);

  std::vector<std::string> words_;
  std::map<std::string, int> groups_;
};

}  // namespace plugsched
