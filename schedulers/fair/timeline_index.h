// The index of a long Timeline: an intrusive AVL tree, in which every operation takes logarithmic
// time.
#pragma once

#include <algorithm>
#include <array>

#include "schedulers/fair/virtual_time.h"

namespace plugsched::fair {

class IndexNode {
 private:
  template <class, auto, bool>
  friend class TimelineIndex;

  IndexNode* parent_ = nullptr;
  std::array<IndexNode*, 2> children_{};
  VirtualTime least_vruntime_;  // in this subtree
  int height_ = 0;
};

// T derives from IndexNode and has a vruntime, and Key points to the member that orders it. In a
// Searchable index each node also knows the least vruntime beneath it, for FirstUpTo.
template <class T, auto Key, bool Searchable>
class TimelineIndex {
 public:
  bool empty() const { return root_ == nullptr; }
  int height() const { return HeightOf(root_); }

  // The first item whose vruntime is at most `limit`, or nullptr.
  T* FirstUpTo(VirtualTime limit) const
    requires Searchable
  {
    Node* node = root_;
    while (node != nullptr) {
      Node* earlier = node->children_[kEarlier];
      if (earlier != nullptr && earlier->least_vruntime_ <= limit) {
        node = earlier;
      } else if (VruntimeOf(*node) <= limit) {
        break;
      } else {
        node = node->children_[kLater];
      }
    }
    return static_cast<T*>(node);
  }

  // The item goes behind those with an equal key. Returns the item before it, or nullptr.
  [[gnu::noinline, gnu::flatten]] T* Insert(T& item) {
    Node& node = item;
    Node* parent = nullptr;
    Node* before = nullptr;
    Node** link = &root_;
    while (*link != nullptr) {
      parent = *link;
      if constexpr (Searchable) {
        parent->least_vruntime_ = std::min(parent->least_vruntime_, item.vruntime);
      }
      if (item.*Key < static_cast<T*>(parent)->*Key) {
        link = &parent->children_[kEarlier];
      } else {
        before = parent;
        link = &parent->children_[kLater];
      }
    }
    *link = &node;
    node.parent_ = parent;
    node.children_ = {};
    node.least_vruntime_ = item.vruntime;
    node.height_ = 1;
    Repair(parent);
    return static_cast<T*>(before);
  }

  void Remove(T& item) {
    Node& node = item;
    const auto [earlier, later] = node.children_;
    if (earlier == nullptr || later == nullptr) {
      Replace(node, earlier != nullptr ? earlier : later);
      Repair(node.parent_);
      return;
    }
    Node& heir = *Earliest(later);
    Node* shortened = heir.parent_ == &node ? &heir : heir.parent_;
    Replace(heir, heir.children_[kLater]);
    Replace(node, &heir);
    Attach(heir, kEarlier, earlier);
    Attach(heir, kLater, node.children_[kLater]);
    heir.height_ = node.height_;
    heir.least_vruntime_ = node.least_vruntime_;
    Repair(shortened);
    // That may have stopped short of the heir, whose least vruntime is still the removed node's.
    if constexpr (Searchable) Repair(&heir);
  }

 private:
  using Node = IndexNode;
  static constexpr int kEarlier = 0;
  static constexpr int kLater = 1;

  static VirtualTime VruntimeOf(const Node& node) { return static_cast<const T&>(node).vruntime; }
  static int HeightOf(const Node* node) { return node != nullptr ? node->height_ : 0; }
  static int SideOf(const Node& node) {
    return node.parent_->children_[kLater] == &node ? kLater : kEarlier;
  }
  static Node* Earliest(Node* node) {
    while (node->children_[kEarlier] != nullptr) node = node->children_[kEarlier];
    return node;
  }

  static void Attach(Node& parent, int side, Node* child) {
    parent.children_[side] = child;
    if (child != nullptr) child->parent_ = &parent;
  }

  void Replace(const Node& node, Node* replacement) {
    (node.parent_ != nullptr ? node.parent_->children_[SideOf(node)] : root_) = replacement;
    if (replacement != nullptr) replacement->parent_ = node.parent_;
  }

  // Works out what a node knows from its children. Returns whether that has changed.
  [[gnu::always_inline]] static bool Summarize(Node& node) {
    const auto [earlier, later] = node.children_;
    const int height = 1 + std::max(HeightOf(earlier), HeightOf(later));
    bool changed = height != node.height_;
    node.height_ = height;
    if constexpr (Searchable) {
      VirtualTime least = VruntimeOf(node);
      if (earlier != nullptr) least = std::min(least, earlier->least_vruntime_);
      if (later != nullptr) least = std::min(least, later->least_vruntime_);
      changed = changed || least != node.least_vruntime_;
      node.least_vruntime_ = least;
    }
    return changed;
  }

  // Lifts the child on `side` into the node's place.
  [[gnu::always_inline]] void Rotate(Node& node, int side) {
    Node& child = *node.children_[side];
    Replace(node, &child);
    Attach(node, side, child.children_[1 - side]);
    Attach(child, 1 - side, &node);
    Summarize(node);
    Summarize(child);
  }

  // Restores balance and summaries from `node` upwards, as far as anything changes.
  void Repair(Node* node) {
    while (node != nullptr) {
      Node* parent = node->parent_;
      const int tilt = HeightOf(node->children_[kLater]) - HeightOf(node->children_[kEarlier]);
      if (tilt < -1 || tilt > 1) {
        const int side = tilt > 0 ? kLater : kEarlier;
        Node& child = *node->children_[side];
        if (HeightOf(child.children_[1 - side]) > HeightOf(child.children_[side])) {
          Rotate(child, 1 - side);
        }
        Rotate(*node, side);
      } else if (!Summarize(*node)) {
        return;
      }
      node = parent;
    }
  }

  Node* root_ = nullptr;
};

}  // namespace plugsched::fair
