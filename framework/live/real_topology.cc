#include "framework/live/real_topology.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>

#include "framework/live/proc.h"
#include "framework/model/text.h"

namespace plugsched {
namespace {

// A core or a cache is identified by the first CPU in its list.
int FirstNumberIn(const std::string& text, int otherwise) {
  std::from_chars(text.data(), text.data() + text.size(), otherwise);
  return otherwise;
}

int NodeOf(const std::string& cpu_folder) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(cpu_folder, ignored)) {
    const std::string name = entry.path().filename();
    if (name.starts_with("node")) return FirstNumberIn(name.substr(4), 0);
  }
  return 0;
}

int LastCacheOf(const std::string& cpu_folder) {
  int cache = 0;
  for (int index = 0;; ++index) {
    const std::string sharers =
        ReadSmallFile(absl::StrCat(cpu_folder, "/cache/index", index, "/shared_cpu_list"));
    if (sharers.empty()) return cache;
    cache = FirstNumberIn(sharers, 0);
  }
}

}  // namespace

RealCpus DescribeCpus(const std::vector<Cpu>& kernel_cpus, const std::string& folder) {
  std::vector<std::array<int, 5>> found;  // node, cache, core, CPU and capacity
  for (const Cpu cpu : kernel_cpus) {
    const std::string own = absl::StrCat(folder, "/cpu", cpu);
    found.push_back({NodeOf(own), LastCacheOf(own),
                     FirstNumberIn(ReadSmallFile(own + "/topology/thread_siblings_list"), cpu), cpu,
                     FirstNumberIn(ReadSmallFile(own + "/cpu_capacity"), PS_FULL_CAPACITY)});
  }
  std::ranges::sort(found);
  RealCpus cpus;
  CpuPlace place;
  for (size_t i = 0; i < found.size(); ++i) {
    const auto differs = [&](int levels) {
      return i > 0 && !std::equal(found[i].begin(), found[i].begin() + levels, found[i - 1].begin())
                 ? 1
                 : 0;
    };
    place = {place.core + differs(3), place.cache + differs(2), place.node + differs(1),
             std::clamp<int>(found[i][4], 1, PS_FULL_CAPACITY)};
    cpus.topology.push_back(place);
    cpus.kernel_cpus.push_back(found[i][3]);
  }
  return cpus;
}

}  // namespace plugsched
