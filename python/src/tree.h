// Python's containers as trees.
#pragma once

#include "casters.h"

namespace cotan::python {

/// A tree without its leaves. Tuples, named tuples, lists, dicts and dataclasses have children, whatever `as_array`
/// takes is a leaf, and any other value is part of the structure. All of it needs the GIL.
class Structure {
 public:
  /// Appends the arrays of `tree` to `leaves`. A dict's go in the order of its sorted keys.
  Structure(nb::handle tree, Arrays& leaves);

  nb::object with_leaves(std::span<const Array> leaves) const;
  /// The same with any objects in the places of the leaves.
  nb::object with_objects(const nb::sequence& objects) const;
  bool operator==(const Structure& other) const;
  /// Throws Error if a value in it could hide arrays, or change.
  void require_transparent(const std::string& op) const;
  std::size_t hash() const;
  /// The tree, with * for each leaf.
  std::string to_string() const;

 private:
  enum class Kind : std::uint8_t { leaf, tuple, list, dict, named_tuple, dataclass, constant, static_field };
  struct Node {
    Kind kind;
    std::size_t children = 0;
    nb::object detail = {};  ///< A dict's keys, another container's class, or a constant.
  };

  void add(nb::handle tree, Arrays& leaves);
  void add_container(Kind kind, nb::handle children, nb::object detail, Arrays& leaves);
  void add_dataclass(nb::handle tree, Arrays& leaves);
  static nb::object build(std::span<const Node>& nodes, const std::function<nb::object()>& next_leaf);

  std::vector<Node> nodes_;  ///< Each before its children.
  std::size_t leaf_count_ = 0;
};

}  // namespace cotan::python
