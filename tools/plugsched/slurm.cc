#include "tools/plugsched/slurm.h"

#include <array>
#include <cstdio>
#include <filesystem>

#include "absl/strings/str_replace.h"
#include "framework/model/status.h"
#include "tools/plugsched/output.h"

namespace plugsched {
namespace {

constexpr int64_t kDefaultShards = 16;

// Submits a job, and gives its id. The script stays beside the shards, so that a shard can be
// submitted again.
absl::StatusOr<std::string> Sbatch(std::vector<std::string> options, const std::string& script,
                                   const std::string& command) {
  PS_RETURN_IF_ERROR(WriteFile(script, "#!/usr/bin/env bash\nexec " + command + "\n"));
  options.insert(options.begin(), {"sbatch", "--parsable"});
  options.push_back(script);
  std::string line;
  for (const std::string& word : options)
    absl::StrAppend(&line, "'", absl::StrReplaceAll(word, {{"'", "'\\''"}}), "' ");
  std::FILE* answer = popen(line.c_str(), "r");
  std::array<char, 256> text{};
  const size_t length = answer != nullptr ? std::fread(text.data(), 1, text.size(), answer) : 0;
  const std::string said(text.data(), length);
  const std::string id = Trimmed(said.substr(0, said.find(';')));
  if (answer == nullptr || pclose(answer) != 0 || !ParseInteger(id))
    return BadInput("sbatch did not accept ", Printable(script),
                    "; --slurm needs Slurm's commands on the PATH");
  return id;
}

}  // namespace

absl::StatusOr<Exit> SubmitToSlurm(const Shard& study, const CommandLine& command_line) {
  const std::string output = command_line.Last("output").value_or("-");
  if (output == "-") return BadInput("--slurm needs --output, for the merged results");
  PS_ASSIGN_OR_RETURN(
      const int64_t count,
      command_line.Integer("shards", 1, kMaxShards,
                           std::min(kDefaultShards, static_cast<int64_t>(study.jobs_in_study))));
  std::error_code error;
  const std::string program = ShellWord(std::filesystem::read_symlink("/proc/self/exe", error));
  const std::string folder = std::filesystem::absolute(output + ".shards", error).string() + "/";
  std::filesystem::create_directories(folder, error);
  if (error) return BadInput("cannot make ", Printable(folder), ": ", error.message());

  // Old shards are removed, so that merge cannot take one in place of a shard that failed.
  std::vector<std::string> merge{"merge"};
  for (int64_t number = 1; number <= count; ++number) {
    std::filesystem::remove(merge.emplace_back(absl::StrCat(folder, number, ".jsonl")), error);
  }
  for (const Option& option : command_line.Given(Affects::kOutput))
    merge.push_back(option.LongForm() + "=" + command_line.All(option.LongName()).back());
  const std::string logs = "--output=" + absl::StrReplaceAll(folder, {{"%", "%%"}});
  const std::string jobs = command_line.Last("jobs").value_or("1");
  PS_ASSIGN_OR_RETURN(
      const std::string array,
      Sbatch({"--job-name=plugsched", absl::StrCat("--array=1-", count), "--cpus-per-task=" + jobs,
              logs + "%a.log"},
             folder + "shard.sh",
             absl::StrCat(program, " ", ShellWords(study.command), " --jobs ", ShellWord(jobs),
                          " --shard \"$SLURM_ARRAY_TASK_ID\"/", count, " --output ",
                          ShellWord(folder), "\"$SLURM_ARRAY_TASK_ID\".jsonl")));
  // The merge runs even if a shard fails, so that it can say which shard is missing.
  PS_ASSIGN_OR_RETURN(
      const std::string merger,
      Sbatch({"--job-name=plugsched-merge", "--dependency=afterany:" + array, logs + "merge.log"},
             folder + "merge.sh", program + " " + ShellWords(merge)));
  PS_RETURN_IF_ERROR(Output().Write(absl::StrCat(
      "Job ", array, " runs ", Counted(count, "shard"), ", and then job ", merger, " writes ",
      Printable(output), ".\nShards and logs go to ", Printable(folder), "\n")));
  return Exit::kDone;
}

}  // namespace plugsched
