// The cgroups of a run, rebuilt from the event stream.
#pragma once

#include <map>
#include <string>
#include <utility>

#include "plugsched/abi.h"

namespace plugsched {

// Remembers each cgroup that a task has been in or beneath. The root is always known.
class CgroupTree {
 public:
  struct Node {
    std::string path = "/";
    ps_cgroup_id parent = PS_ROOT_CGROUP;
    int depth = 0;
    int weight = 0;
    int shares = 0;  // the weight on the scale where nice 0 is 1024
    bool idle = false;
  };

  // Records a cgroup and its ancestors, and returns its id. A null cgroup stands for the root.
  ps_cgroup_id Add(const ps_cgroup* cgroup);

  const Node& operator[](ps_cgroup_id id) const;
  bool IsWithin(ps_cgroup_id id, int64_t ancestor) const;
  bool IsWithinIdle(ps_cgroup_id id) const;

  // Tasks in two cgroups compete through the two children of their nearest common ancestor. This
  // returns those children. A task that is in the ancestor itself competes directly, and gets null.
  std::pair<const Node*, const Node*> Competitors(ps_cgroup_id one, ps_cgroup_id other) const;

 private:
  Node root_;
  std::map<ps_cgroup_id, Node> nodes_;
};

}  // namespace plugsched
