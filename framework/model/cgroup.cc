#include "framework/model/cgroup.h"

#include <algorithm>

namespace plugsched {

std::string Bandwidth::Text() const {
  return FormatDuration(quota) + " / " + FormatDuration(period);
}

int CgroupSpec::Shares() const {
  constexpr int kDefaultShares = 1024;
  constexpr int kIdleShares = 3;
  return idle ? kIdleShares
              : (kDefaultShares * weight + kDefaultCgroupWeight / 2) / kDefaultCgroupWeight;
}

std::string_view ParentOfCgroup(std::string_view path) {
  return path.substr(0, std::max<size_t>(1, path.rfind('/')));
}

bool IsInCgroup(std::string_view path, std::string_view ancestor) {
  return path.starts_with(ancestor) && (path.size() == ancestor.size() || ancestor == kRootCgroup ||
                                        path[ancestor.size()] == '/');
}

bool PrecedesInTree(std::string_view left, std::string_view right) {
  const auto rank = [](unsigned char byte) { return byte == '/' ? -1 : byte; };
  return std::ranges::lexicographical_compare(left, right, {}, rank, rank);
}

}  // namespace plugsched
