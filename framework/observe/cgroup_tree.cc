#include "framework/observe/cgroup_tree.h"

namespace plugsched {

ps_cgroup_id CgroupTree::Add(const ps_cgroup* cgroup) {
  if (cgroup == nullptr || cgroup->parent == nullptr) return PS_ROOT_CGROUP;
  for (const ps_cgroup* next = cgroup; next->parent != nullptr; next = next->parent) {
    nodes_[next->id] = {next->path,   next->parent->id, next->depth,
                        next->weight, next->shares,     next->idle != 0};
  }
  return cgroup->id;
}

const CgroupTree::Node& CgroupTree::operator[](ps_cgroup_id id) const {
  return id == PS_ROOT_CGROUP ? root_ : nodes_.at(id);
}

bool CgroupTree::IsWithin(ps_cgroup_id id, int64_t ancestor) const {
  while (id != ancestor && id != PS_ROOT_CGROUP) id = (*this)[id].parent;
  return id == ancestor;
}

bool CgroupTree::IsWithinIdle(ps_cgroup_id id) const {
  while (id != PS_ROOT_CGROUP && !(*this)[id].idle) id = (*this)[id].parent;
  return id != PS_ROOT_CGROUP;
}

std::pair<const CgroupTree::Node*, const CgroupTree::Node*> CgroupTree::Competitors(
    ps_cgroup_id one, ps_cgroup_id other) const {
  std::pair<const Node*, const Node*> children{};
  while (one != other) {
    if ((*this)[one].depth >= (*this)[other].depth) {
      children.first = &(*this)[one];
      one = children.first->parent;
    } else {
      children.second = &(*this)[other];
      other = children.second->parent;
    }
  }
  return children;
}

}  // namespace plugsched
