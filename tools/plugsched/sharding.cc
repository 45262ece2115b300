#include "tools/plugsched/sharding.h"

#include <zlib.h>

#include <filesystem>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "framework/input/values.h"
#include "framework/model/status.h"
#include "framework/os/text_stream.h"
#include "framework/study/shard/shard_text.h"
#include "tools/plugsched/output_file.h"

namespace plugsched {
namespace {

void AddTo(uLong& sum, std::string_view bytes) {
  sum = crc32_z(sum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

// Blank lines, and blanks at either end of a line, do not affect the sum. A plugin file is summed
// byte for byte.
void AddContents(uLong& sum, TextStream& text) {
  constexpr size_t kBlock = size_t{1} << 18;
  const bool is_plugin = text.Peek(kBlock).starts_with("\177ELF");
  std::string gap = "\n";
  for (std::string_view block; !(block = text.Take(kBlock)).empty();) {
    std::string kept;
    for (const char byte : block) {
      if (is_plugin || !absl::ascii_isspace(byte)) {
        if (!gap.empty()) kept += std::exchange(gap, "");
        kept += byte;
      } else if (byte == '\n' || byte == '\r') {
        gap = "\n";
      } else if (gap != "\n") {
        gap += byte;
      }
    }
    AddTo(sum, kept);
  }
}

// The digest detects accidents, not forgery. It depends on the text of the files, so they may be
// moved or saved in another encoding. It is empty if a file is a pipe, which cannot be read again.
// Stored shards are checked against the digest, so this calculation must never change.
std::string DigestOf(const std::vector<std::string>& words, const std::vector<std::string>& files) {
  uLong of_words = 0;
  for (const std::string& word : words) AddTo(of_words, {word.c_str(), word.size() + 1});
  uLong of_files = 0;
  std::set<std::string> seen{""};
  for (const std::string& path : files) {
    if (!seen.insert(path).second) continue;
    std::error_code ignored;
    if (path == "-" || std::filesystem::is_other(path, ignored)) return "";
    if (absl::StatusOr<TextStream> text = TextStream::Open(path); text.ok())
      AddContents(of_files, *text);
  }
  return absl::StrFormat("%08x%08x", of_words, of_files);
}

}  // namespace

std::vector<Option> ShardingOptions() {
  return {{"shard", "I/N", "run only shard I of N, counting from 1, and write it for merge",
           Affects::kExecution},
          {"slurm", "", "submit the shards and their merge to Slurm; it needs --output",
           Affects::kExecution},
          {"shards", "N", "how many shards --slurm makes (16)", Affects::kExecution}};
}

absl::StatusOr<Shard> ShardFor(const CommandLine& command_line,
                               const std::vector<std::string>& inputs, size_t jobs,
                               const Shard* joined) {
  std::error_code ignored;
  Shard shard{.command = joined != nullptr ? joined->command : command_line.StudyWords(),
              .folder = std::filesystem::current_path(ignored),
              .program = PLUGSCHED_VERSION,
              .jobs_in_study = jobs};
  shard.study = DigestOf(shard.command, inputs);
  if (shard.study.empty() && (command_line.Has("shard") || command_line.Has("slurm")))
    return BadInput(
        "a sharded study must be in files, not in a pipe, because merge reads it again");
  if (joined != nullptr) {
    if (joined->study == shard.study && joined->records.size() == jobs &&
        joined->jobs_in_study == jobs)
      return *joined;
    return BadInput("the shards are from another study: the files or plugins of ",
                    ShellWords(shard.command), " have changed since they were made");
  }
  if (command_line.Has("shards") && !command_line.Has("slurm"))
    return BadInput("--shards goes with --slurm; to run one shard yourself, give --shard I/N");
  const std::optional<std::string> part = command_line.Last("shard");
  if (!part) return shard;
  for (const char* option : {"slurm", "html"}) {
    if (command_line.Has(option)) return BadInput("give --shard or --", option, ", not both");
  }
  const size_t slash = part->find('/');
  if (slash == std::string::npos)
    return BadInput("--shard takes I/N, such as 1/4, not ", Quoted(*part));
  PS_ASSIGN_OR_RETURN(const int64_t count, ParseIntegerIn("--shard: the number of shards",
                                                          part->substr(slash + 1), 1, kMaxShards));
  PS_ASSIGN_OR_RETURN(const int64_t number,
                      ParseIntegerIn("--shard: the part", part->substr(0, slash), 1, count));
  shard.count = static_cast<int>(count);
  shard.number = static_cast<int>(number);
  return shard;
}

absl::StatusOr<Exit> WriteShard(const Shard& shard, const CommandLine& command_line) {
  const std::string path = command_line.Last("output").value_or("-");
  PS_RETURN_IF_ERROR(WriteFile(path == "-" ? "" : path, ShardText(shard)));
  return Exit::kDone;
}

}  // namespace plugsched
