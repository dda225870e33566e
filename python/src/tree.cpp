#include "tree.h"

#include <fmt/format.h>

#include "binding.h"

namespace cotan::python {
namespace {

/// Turns a container that holds itself into a RecursionError.
class Deeper {
 public:
  Deeper() {
    if (Py_EnterRecursiveCall(" while flattening a tree") != 0) throw nb::python_error();
  }
  Deeper(const Deeper&) = delete;
  Deeper& operator=(const Deeper&) = delete;
  ~Deeper() { Py_LeaveRecursiveCall(); }
};

/// Python holds that 1 == 1.0 and 0.0 == -0.0, but they would trace to different programs.
bool is_same_value(nb::handle a, nb::handle b) {
  if (a.is(b)) return true;
  if (!a.type().is(b.type())) return false;
  if (PyFloat_Check(a.ptr()) || PyComplex_Check(a.ptr())) return nb::repr(a).equal(nb::repr(b));
  if (nb::hasattr(a.type(), "__dataclass_fields__") && !nb::repr(a).equal(nb::repr(b))) return false;
  if (!PyTuple_Check(a.ptr())) return a.equal(b);
  const auto first = nb::borrow<nb::tuple>(a);
  const auto second = nb::borrow<nb::tuple>(b);
  if (first.size() != second.size()) return false;
  for (std::size_t i = 0; i < first.size(); ++i) {
    if (!is_same_value(first[i], second[i])) return false;
  }
  return true;
}

/// Whether it may hold arrays that no transform can see, or change without `jit` noticing.
bool is_opaque(nb::handle object) {
  PyObject* const raw = object.ptr();
  const hashfunc hash = Py_TYPE(raw)->tp_hash;
  if (hash == PyObject_HashNotImplemented) return true;
  if (hash != PyBaseObject_Type.tp_hash || !nb::hasattr(object, "__dict__")) return false;
  return !PyFunction_Check(raw) && !PyType_Check(raw) && !PyModule_Check(raw) && !nb::hasattr(object, "__wrapped__");
}

nb::list sorted_keys(nb::handle dict) {
  nb::list keys(dict);
  if (PyList_Sort(keys.ptr()) == 0) return keys;
  const nb::python_error error;
  throw Error(fmt::format("the keys of a dict in a tree must sort: {}", nb::str(error.value()).c_str()));
}

}  // namespace

Structure::Structure(nb::handle tree, Arrays& leaves) {
  nodes_.reserve(8);
  add(tree, leaves);
}

void Structure::add(nb::handle tree, Arrays& leaves) {
  PyObject* const raw = tree.ptr();
  if (PyTuple_CheckExact(raw)) return add_container(Kind::tuple, tree, {}, leaves);
  if (PyList_CheckExact(raw)) return add_container(Kind::list, nb::tuple(tree), {}, leaves);
  if (PyDict_Check(raw)) {
    const nb::list keys = sorted_keys(tree);
    nb::list values;
    for (const nb::handle key : keys) values.append(tree[key]);
    return add_container(Kind::dict, nb::tuple(values), nb::tuple(keys), leaves);
  }
  if (PyTuple_Check(raw) && nb::hasattr(tree, "_fields")) {
    return add_container(Kind::named_tuple, tree, nb::borrow(tree.type()), leaves);
  }
  if (std::optional<Array> leaf = as_array(tree)) {
    nodes_.push_back({Kind::leaf});
    leaves.push_back(*std::move(leaf));
    ++leaf_count_;
  } else if (nb::hasattr(tree.type(), "__dataclass_fields__")) {
    add_dataclass(tree, leaves);
  } else {
    nodes_.push_back({Kind::constant, 0, nb::borrow(tree)});
  }
}

void Structure::add_container(Kind kind, nb::handle children, nb::object detail, Arrays& leaves) {
  const Deeper deeper;
  const auto all = nb::borrow<nb::tuple>(children);
  nodes_.push_back({kind, all.size(), std::move(detail)});
  for (const nb::handle child : all) add(child, leaves);
}

void Structure::add_dataclass(nb::handle tree, Arrays& leaves) {
  const Deeper deeper;
  const nb::tuple fields(from_package("cotan._trees", "fields_of")(tree.type()));
  if (nb::len(nb::getattr(tree, "__dict__", nb::tuple())) > fields.size()) {
    from_package("cotan._trees", "require_only_fields")(tree);
  }
  nodes_.push_back({Kind::dataclass, fields.size(), nb::borrow(tree.type())});
  for (const nb::handle field : fields) {
    const nb::object value = nb::getattr(tree, field[0]);
    if (nb::cast<bool>(field[1])) {
      nodes_.push_back({Kind::static_field, 0, value});
    } else {
      add(value, leaves);
    }
  }
}

nb::object Structure::build(std::span<const Node>& nodes, const std::function<nb::object()>& next_leaf) {
  const Node& node = nodes.front();
  nodes = nodes.subspan(1);
  if (node.kind == Kind::leaf) return next_leaf();
  if (node.kind == Kind::constant || node.kind == Kind::static_field) return node.detail;
  nb::list children;
  for (std::size_t i = 0; i < node.children; ++i) children.append(build(nodes, next_leaf));
  if (node.kind == Kind::list) return children;
  if (node.kind == Kind::tuple) return nb::tuple(children);
  if (node.kind == Kind::named_tuple) return node.detail.attr("_make")(children);
  if (node.kind == Kind::dataclass) return from_package("cotan._trees", "assemble")(node.detail, children);
  nb::dict dict;
  for (std::size_t i = 0; i < node.children; ++i) dict[node.detail[i]] = children[i];
  return dict;
}

nb::object Structure::with_leaves(std::span<const Array> leaves) const {
  detail::check_leaf_count(leaf_count_, leaves.size(), Where());
  std::span<const Node> nodes = nodes_;
  auto leaf = leaves.begin();
  return build(nodes, [&] { return nb::cast(*leaf++); });
}

nb::object Structure::with_objects(const nb::sequence& objects) const {
  detail::check_leaf_count(leaf_count_, nb::len(objects), Where());
  std::span<const Node> nodes = nodes_;
  std::size_t position = 0;
  return build(nodes, [&]() -> nb::object { return objects[position++]; });
}

bool Structure::operator==(const Structure& other) const {
  return std::ranges::equal(nodes_, other.nodes_, [](const Node& a, const Node& b) {
    return a.kind == b.kind && a.children == b.children && is_same_value(a.detail, b.detail);
  });
}

void Structure::require_transparent(const std::string& op) const {
  for (const Node& node : nodes_) {
    if (node.kind != Kind::constant || !is_opaque(node.detail)) continue;
    throw Error(fmt::format(
        "{}: it cannot look into a {}. Pass the arrays in a tuple, list, dict or dataclass; or, if the object never "
        "changes, wrap it in Static",
        op, Py_TYPE(node.detail.ptr())->tp_name));
  }
}

std::size_t Structure::hash() const {
  require_transparent("jit");
  constexpr std::size_t kPrime = 1000003;
  std::size_t sum = 0;
  for (const Node& node : nodes_) {
    const Py_hash_t own = node.detail ? PyObject_Hash(node.detail.ptr()) : 0;
    if (own == -1) {
      const nb::python_error error;
      throw Error(fmt::format("jit: a static argument must be hashable: {}", nb::str(error.value()).c_str()));
    }
    sum = (((sum * kPrime) + static_cast<std::size_t>(node.kind)) * kPrime) + node.children + own;
  }
  return sum;
}

std::string Structure::to_string() const {
  std::span<const Node> nodes = nodes_;
  return nb::repr(build(nodes, [] { return from_package("cotan._trees", "STAR"); })).c_str();
}

void bind_trees(nb::module_& core) {
  nb::class_<Structure>(core, "Structure", "A tree without its leaves.")
      .def(
          "with_leaves", [](const Structure& self, const Arrays& leaves) { return Any(self.with_leaves(leaves)); },
          "leaves"_a)
      .def("with_objects",
           [](const Structure& self, const AnySequence& objects) { return Any(self.with_objects(objects)); })
      .def("__eq__", &Structure::operator==, nb::is_operator(), nb::sig("def __eq__(self, other: object, /) -> bool"))
      .def("require_transparent", &Structure::require_transparent)
      .def("__hash__", &Structure::hash)
      .def("__repr__", &Structure::to_string);
  core.def("is_same_value", is_same_value, "a"_a.none(), "b"_a.none());
  core.def(
      "flatten",
      [](nb::handle tree) {
        Arrays leaves;
        Structure structure(tree, leaves);
        return std::pair(std::move(leaves), std::move(structure));
      },
      "tree"_a.none());
}

}  // namespace cotan::python
