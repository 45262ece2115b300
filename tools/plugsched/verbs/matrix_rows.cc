#include "tools/plugsched/verbs/matrix_rows.h"

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <map>
#include <set>

#include "framework/input/shipped.h"
#include "framework/input/workload_reader.h"
#include "framework/model/status.h"
#include "framework/report/fidelity_report.h"
#include "framework/report/table.h"
#include "framework/sim/preflight.h"
#include "tools/plugsched/loading.h"
#include "tools/plugsched/workers.h"

namespace plugsched {
namespace {

namespace fs = std::filesystem;

// Machines and saved results may lie among the workloads.
absl::Status AddFolder(const fs::path& folder, std::vector<fs::path>& files) {
  std::set<fs::path> found;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string extension = Lowercase(entry->path().extension().string());
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if ((extension == ".toml" || extension == ".json") && !HoldsNoWorkload(entry->path())) {
      found.insert(entry->path());
    }
  }
  if (error) return At({folder}, BadInput("cannot read it: ", error.message()));
  if (found.empty()) return At({folder}, BadInput("there is no .toml or .json workload in it"));
  files.insert(files.end(), found.begin(), found.end());
  return absl::OkStatus();
}

absl::StatusOr<std::vector<fs::path>> WorkloadFiles(std::vector<std::string> paths) {
  std::error_code ignored;
  if (paths.empty()) paths = {"configs"};
  std::vector<fs::path> files;
  for (const std::string& name : paths) {
    PS_ASSIGN_OR_RETURN(const std::string path, FindFile(name, true));
    if (fs::is_directory(path, ignored)) {
      PS_RETURN_IF_ERROR(AddFolder(path, files));
    } else {
      files.emplace_back(path);
    }
  }
  std::set<fs::path> seen;
  std::erase_if(files, [&](const fs::path& file) {
    return !seen.insert(fs::absolute(file, ignored).lexically_normal()).second;
  });
  return files;
}

std::multiset<fs::path> StemsOf(const std::vector<fs::path>& files) {
  std::multiset<fs::path> stems;
  for (const fs::path& file : files) stems.insert(file.stem());
  return stems;
}

// The file's own name, unless another has it too.
std::string ShortName(const fs::path& file, const std::multiset<fs::path>& stems) {
  return (stems.count(file.stem()) == 1 ? file.stem() : file.lexically_normal()).string();
}

struct MachineChoice {
  std::string name;
  CommandLine command_line;  // with at most one machine and one number of CPUs
};

absl::StatusOr<std::vector<MachineChoice>> MachineChoices(const CommandLine& command_line) {
  std::vector<MachineChoice> machines;
  const std::vector<std::string> listed = command_line.List("machine");
  const std::vector<fs::path> files(listed.begin(), listed.end());
  const std::multiset<fs::path> stems = StemsOf(files);
  machines.reserve(files.size());
  for (const fs::path& file : files) {
    machines.push_back({ShortName(file, stems), command_line.With("machine", file)});
  }
  if (machines.empty()) machines.push_back({"", command_line});
  if (!command_line.Has("cpus")) return machines;

  PS_ASSIGN_OR_RETURN(const std::vector<int64_t> sizes, command_line.Integers("cpus", 1, kMaxCpus));
  std::vector<MachineChoice> sized;
  for (const MachineChoice& machine : machines) {
    for (const int64_t cpus : sizes) {
      sized.push_back(
          {absl::StrCat(machine.name, machine.name.empty() ? "" : ", ", Counted(cpus, "CPU")),
           machine.command_line.With("cpus", absl::StrCat(cpus))});
    }
  }
  return sized;
}

absl::StatusOr<MatrixRow> RowFor(const std::string& name, const Workload& own,
                                 const MachineChoice& machine) {
  MatrixRow row{name, machine.name, own};
  PS_RETURN_IF_ERROR(ApplyOverrides(machine.command_line, row.workload));
  row.checked = row.workload.machine == own.machine || own.machine.file.empty();
  if (const absl::Status fit = Preflight(row.workload); !fit.ok()) {
    Workload at_home = row.workload;
    at_home.machine = own.machine;
    if (!Preflight(at_home).ok()) return fit;
    row.skipped = std::string(fit.message());
  }
  row.command_for = [file = own.file, words = machine.command_line](const Contender& contender,
                                                                    uint64_t seed) {
    return CommandFor("matrix", file, contender, seed, words);
  };
  return row;
}

}  // namespace

absl::StatusOr<std::vector<MatrixRow>> MatrixRowsFor(const CommandLine& command_line) {
  PS_ASSIGN_OR_RETURN(const std::vector<fs::path> files, WorkloadFiles(command_line.files()));
  PS_ASSIGN_OR_RETURN(const std::vector<MachineChoice> machines, MachineChoices(command_line));
  const std::multiset<fs::path> stems = StemsOf(files);
  std::vector<MatrixRow> rows;
  for (const fs::path& file : files) {
    PS_ASSIGN_OR_RETURN(const Workload workload, ReadInput(file, command_line));
    if (workload.fidelity)
      std::cerr << Printable(workload.file) << "\n"
                << FidelityText(workload.fidelity, kDefaultWidth);
    const std::string name = ShortName(file, stems);
    for (const MachineChoice& machine : machines) {
      PS_ASSIGN_OR_RETURN(rows.emplace_back(), RowFor(name, workload, machine));
    }
  }
  return rows;
}

}  // namespace plugsched
