#include "framework/study/shard/shard_reader.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "framework/input/document.h"
#include "framework/input/stored_format.h"
#include "framework/model/result.h"
#include "framework/model/status.h"
#include "framework/os/text_file.h"

namespace plugsched {
namespace {

constexpr int64_t kMaxJobs = 100'000'000;

absl::Status ReadShardHeading(const Node& line, Shard& shard) {
  for (const char* key : {"shard", "of", "study", "program", "pieces"}) {
    if (line.Find(key) == nullptr) return BadInput("no ", key);
  }
  PS_RETURN_IF_ERROR(line.Get("of", shard.count, 1, kMaxShards));
  PS_RETURN_IF_ERROR(line.Get("shard", shard.number, 1, shard.count));
  PS_RETURN_IF_ERROR(line.Get("study", shard.study));
  PS_RETURN_IF_ERROR(line.Get("program", shard.program));
  PS_RETURN_IF_ERROR(line.Get("folder", shard.folder));
  PS_RETURN_IF_ERROR(line.Get("pieces", shard.jobs_in_study, 1, kMaxJobs));
  PS_ASSIGN_OR_RETURN(shard.command, line.Strings("command"));
  return shard.command.empty() ? BadInput("no command") : absl::OkStatus();
}

absl::Status ReadRecord(const Node& line, Shard& shard) {
  size_t index = shard.jobs_in_study;
  PS_RETURN_IF_ERROR(line.Get("piece", index, 0, kMaxJobs));
  PS_ASSIGN_OR_RETURN(ShardRecord record, line.Strings("fields"));
  const bool sound = index < shard.jobs_in_study && shard.Owns(index) && !record.empty() &&
                     shard.records.emplace(index, std::move(record)).second;
  return sound ? absl::OkStatus() : BadInput("not one of its jobs");
}

std::string DescribeMismatch(const Shard& shard, const Shard& other) {
  if (shard.command != other.command) {
    return absl::StrCat("its command is ", Printable(absl::StrJoin(shard.command, " ")), ", not ",
                        Printable(absl::StrJoin(other.command, " ")));
  }
  if (shard.count != other.count)
    return absl::StrCat("it is one of ", shard.count, " shards, not of ", other.count);
  if (shard.program != other.program)
    return absl::StrCat("version ", Printable(shard.program), " made it, not ",
                        Printable(other.program));
  return "it was made from files with different contents";
}

absl::StatusOr<Shard> ReadWholeShard(const std::string& path) {
  PS_ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path, kLargestStoredFile));
  PS_ASSIGN_OR_RETURN(Shard shard, ParseShard(text, path));
  const size_t due = (shard.jobs_in_study + shard.count - shard.number) / shard.count;
  if (shard.records.size() == due) return shard;
  return At({path},
            BadInput("it is cut short, with ", shard.records.size(), " of its ", due, " runs"));
}

}  // namespace

absl::StatusOr<Shard> ParseShard(const std::string& text, const std::string& file) {
  Shard shard;
  int number = 0;
  for (const absl::string_view written : absl::StrSplit(text, '\n')) {
    ++number;
    const std::string trimmed = Trimmed(std::string(written));
    if (trimmed.empty()) continue;
    const absl::StatusOr<Node> line = ParseLooseJson(trimmed, file);
    const Node* version = line.ok() ? line->Find("format_version") : nullptr;
    if (version != nullptr) PS_RETURN_IF_ERROR(At({file, number}, CheckFormatVersion(*version)));
    const bool first = shard.command.empty();
    if (version != nullptr && !first && line->Find("shard") != nullptr)
      return At({file, number},
                BadInput("another shard begins here; give each as a file of its own"));
    if (version != nullptr && (first ? ReadShardHeading : ReadRecord)(*line, shard).ok()) continue;
    return At({file, number}, BadInput(first ? "this is not a shard; --shard makes them"
                                             : "this line of the shard is damaged"));
  }
  if (shard.command.empty()) return At({file}, BadInput("it is empty"));
  return shard;
}

absl::StatusOr<Shard> JoinShardFiles(const std::vector<std::string>& paths) {
  // The shards that belong to one study, with their files by shard number.
  struct Set {
    Shard whole;
    std::multimap<int, std::string> files;
  };
  std::vector<Set> sets;
  std::vector<std::string> faults;
  for (const std::string& path : paths) {
    absl::StatusOr<Shard> shard = ReadWholeShard(path);
    if (!shard.ok()) {
      faults.emplace_back(shard.status().message());
      continue;
    }
    auto set = std::ranges::find_if(sets, [&](const Set& other) {
      return other.whole.study == shard->study && other.whole.count == shard->count &&
             other.whole.program == shard->program && other.whole.command == shard->command &&
             other.whole.jobs_in_study == shard->jobs_in_study;
    });
    if (set == sets.end()) set = sets.insert(set, {*shard});
    set->whole.records.merge(shard->records);
    set->files.emplace(shard->number, Printable(path));
  }
  if (sets.empty()) return BadInput(absl::StrJoin(faults, "\n"));

  Set& largest =
      *std::ranges::max_element(sets, {}, [](const Set& set) { return set.files.size(); });
  for (const Set& set : sets) {
    for (const auto& file : set.files) {
      if (&set == &largest) break;
      faults.push_back(absl::StrCat(file.second, " is from another study than ",
                                    largest.files.begin()->second, ": ",
                                    DescribeMismatch(set.whole, largest.whole)));
    }
  }
  for (int number = 1; number <= largest.whole.count; ++number) {
    const auto [first, end] = largest.files.equal_range(number);
    const std::string name = absl::StrCat("shard ", number, "/", largest.whole.count);
    if (first == end) faults.push_back(name + " is missing");
    for (auto other = first; other != end; ++other) {
      if (other != first)
        faults.push_back(
            absl::StrCat(name, " is repeated, in ", first->second, " and ", other->second));
    }
  }
  if (!faults.empty()) return BadInput(absl::StrJoin(faults, "\n"));
  largest.whole.number = largest.whole.count = 1;
  return std::move(largest.whole);
}

}  // namespace plugsched
