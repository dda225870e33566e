// Eigen's matrices as arrays, and arrays as Eigen's matrices, without copies. It needs Eigen 3.4, so include it by
// name.
#pragma once

#include <cotan/creation.h>
#include <cotan/error.h>
#include <cotan/sparse.h>

#include <Eigen/Core>
#include <Eigen/SparseCore>

namespace cotan {
namespace detail {

/// An Eigen::Map that keeps alive what it maps, so that it can be taken of a temporary.
template <class Map, class Owner>
class OwningMap : public Map {
 public:
  OwningMap(const Map& map, Owner owner) : Map(map), owner_(std::move(owner)) {}

 private:
  Owner owner_;
};

template <class Matrix>
Array view_of_eigen(Matrix& matrix, const std::shared_ptr<void>& owner, Where where) {
  using Scalar = std::remove_pointer_t<decltype(matrix.data())>;
  constexpr bool kVector = Matrix::IsVectorAtCompileTime;
  return view(dtype_of<std::remove_const_t<Scalar>>(), matrix.data(),
              kVector ? Shape{matrix.size()} : Shape{matrix.rows(), matrix.cols()},
              {.strides = kVector ? Strides{matrix.innerStride()} : Strides{matrix.rowStride(), matrix.colStride()},
               .writable = !std::is_const_v<Scalar>,
               .owner = owner},
              where);
}

/// The address of `x`, if Eigen can read it as `wanted`, in which an extent of Eigen::Dynamic stands for any.
inline const void* address_for_eigen(const Operand& x, const ArrayType& wanted) {
  const auto refuse = [&](const std::string& problem) {
    throw Error(std::string(x.where().file_name()) + ':' + std::to_string(x.where().line()) +
                ": to_eigen: cannot map " + to_string(ArrayType{x.dtype(), x.shape()}) + problem);
  };
  std::string as = " as " + std::string(name_of(wanted.dtype));
  for (std::size_t axis = 0; axis < wanted.shape.size(); ++axis) {
    as += axis == 0 ? '[' : ',';
    as += wanted.shape[axis] == Eigen::Dynamic ? "?" : std::to_string(wanted.shape[axis]);
  }
  as += ']';

  if (x.dtype(x.where()) != wanted.dtype) refuse(as + "; astype converts");
  if (x.shape().size() != wanted.shape.size()) {
    refuse(as + (wanted.shape.size() == 1 ? ": a vector has one axis" : ": a matrix has two axes"));
  }
  const void* const address = address_of(x);
  for (int axis = 0; axis < x.ndim(); ++axis) {
    if (wanted.shape[axis] != Eigen::Dynamic && wanted.shape[axis] != x.shape(axis)) refuse(as);
    // Eigen::Ref would take a stride of 0 for 1, and read past the end.
    if (x.strides()[axis] == 0 && x.shape(axis) > 1 && x.size() > 0) refuse(", which is broadcast; copy it first");
  }
  return address;
}

}  // namespace detail

/// The memory of an Eigen matrix or array, or of a block, transpose, Map or Ref of one. What is a vector at compile
/// time gives [size], and anything else [rows, columns]. Unless it is const, `Executable::run` can write to it.
///
/// The memory must outlive the array, and must not be resized. A temporary matrix is moved into the array instead.
template <class Dense>
Array from_eigen(Dense&& matrix, Where where = Where::current()) {
  using Type = std::remove_cvref_t<decltype(matrix.derived())>;
  static_assert((Type::Flags & Eigen::DirectAccessBit) != 0,
                "from_eigen needs dense elements in memory: call eval() on an expression, and toDense() on the rest");
  static_assert(Element<typename Type::Scalar>, "from_eigen needs bools, integers, floats or complex numbers");
  if constexpr (!std::is_reference_v<Dense> && std::derived_from<Type, Eigen::PlainObjectBase<Type>>) {
    const auto owner = std::make_shared<Type>(std::forward<Dense>(matrix));
    return detail::view_of_eigen(*owner, owner, where);
  } else {
    return detail::view_of_eigen(matrix.derived(), nullptr, where);
  }
}

/// A read-only Eigen::Map of a concrete array with any strides but 0: `to_eigen<Eigen::MatrixXd>(x)`. `Plain` is an
/// Eigen::Matrix or Eigen::Array, whose scalar type and fixed extents `x` must have. A vector takes one axis, and
/// anything else two. The map keeps the array alive.
template <class Plain>
auto to_eigen(const Operand& x) {
  static_assert(std::derived_from<Plain, Eigen::PlainObjectBase<Plain>>, "name a type such as Eigen::MatrixXd");
  using Scalar = Plain::Scalar;
  using Stride = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
  using Map = Eigen::Map<const Plain, Eigen::Unaligned, Stride>;
  constexpr bool kVector = Plain::IsVectorAtCompileTime;
  const Shape shape =
      kVector ? Shape{Plain::SizeAtCompileTime} : Shape{Plain::RowsAtCompileTime, Plain::ColsAtCompileTime};
  const auto* const data = static_cast<const Scalar*>(detail::address_for_eigen(x, {dtype_of<Scalar>(), shape}));

  const Strides& strides = x.strides();
  if constexpr (kVector) {
    return detail::OwningMap<Map, Array>(Map(data, x.size(), Stride(strides[0] * x.size(), strides[0])), x);
  } else {
    const Stride stride = Plain::IsRowMajor ? Stride(strides[0], strides[1]) : Stride(strides[1], strides[0]);
    return detail::OwningMap<Map, Array>(Map(data, x.shape(0), x.shape(1), stride), x);
  }
}

/// A read-only Eigen::Map of a sparse matrix, as `Eigen::SparseMatrix<Scalar, Eigen::RowMajor>`. `Scalar` must be the
/// type of its values, and vmap must not have batched it. The map keeps the matrix alive.
template <std::floating_point Scalar = double>
auto to_eigen(const SparseMatrix& matrix, Where where = Where::current()) {
  using Map = Eigen::Map<const Eigen::SparseMatrix<Scalar, Eigen::RowMajor, std::int32_t>>;
  detail::address_for_eigen({matrix.values(), where}, {dtype_of<Scalar>(), {matrix.nonzeros()}});
  return detail::OwningMap<Map, SparseMatrix>(
      Map(matrix.rows(), matrix.columns(), matrix.nonzeros(), matrix.row_offsets().data(),
          matrix.column_indices().data(), matrix.values().data<Scalar>(where).data()),
      matrix);
}

}  // namespace cotan
