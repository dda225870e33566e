#include <cotan/cotan.h>
#include <cotan/eigen.h>
#include <gmock/gmock.h>

#include <complex>

namespace {

namespace ct = cotan;
using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Values = std::vector<double>;

/// Element (i, j) is 10 i + j.
template <class Matrix = Eigen::MatrixXd>
Matrix numbered(int rows, int columns) {
  Matrix matrix(rows, columns);
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j < columns; ++j) matrix(i, j) = 10 * i + j;
  }
  return matrix;
}

template <class Matrix>
Values elements(const Matrix& matrix) {
  Values values;
  for (int i = 0; i < matrix.rows(); ++i) {
    for (int j = 0; j < matrix.cols(); ++j) values.push_back(matrix(i, j));
  }
  return values;
}

void expect_view(const ct::Array& array, const void* address, const ct::Shape& shape, const Values& values) {
  EXPECT_EQ(ct::address_of(array), address);
  EXPECT_EQ(array.shape(), shape);
  EXPECT_EQ(array.to_vector(), values);
}

void expect_error(const std::function<void()>& call, const std::string& text) {
  EXPECT_THAT(call, testing::ThrowsMessage<ct::Error>(
                        testing::AllOf(testing::HasSubstr("eigen_test.cpp:"), testing::HasSubstr(text))));
}

TEST(FromEigen, ViewsEitherStorageOrder) {
  const Eigen::MatrixXd columns = numbered(2, 3);
  const auto rows = numbered<RowMajor>(2, 3);
  expect_view(ct::from_eigen(columns), columns.data(), {2, 3}, {0, 1, 2, 10, 11, 12});
  expect_view(ct::from_eigen(rows), rows.data(), {2, 3}, {0, 1, 2, 10, 11, 12});
}

TEST(FromEigen, ViewsPartsAndStridedMaps) {
  Eigen::MatrixXd m = numbered(4, 3);
  expect_view(ct::from_eigen(m.block(1, 1, 2, 2)), &m(1, 1), {2, 2}, {11, 12, 21, 22});
  expect_view(ct::from_eigen(m.topRows(2).transpose()), m.data(), {3, 2}, {0, 10, 1, 11, 2, 12});
  expect_view(ct::from_eigen(m.row(2)), &m(2, 0), {3}, {20, 21, 22});
  expect_view(ct::from_eigen(m.col(1).array()), &m(0, 1), {4}, {1, 11, 21, 31});
  expect_view(ct::from_eigen(m.diagonal()), m.data(), {3}, {0, 11, 22});
  expect_view(ct::from_eigen(m.middleCols(2, 1)), &m(0, 2), {4, 1}, {2, 12, 22, 32});
  const Eigen::Map<const Eigen::MatrixXd, 0, Eigen::Stride<8, 2>> corners(m.data(), 2, 2);
  expect_view(ct::from_eigen(corners), m.data(), {2, 2}, {0, 2, 20, 22});
  const Eigen::Ref<const Eigen::MatrixXd> last = m.bottomRows(1);
  expect_view(ct::from_eigen(last), &m(3, 0), {1, 3}, {30, 31, 32});
  const Eigen::MatrixBase<Eigen::MatrixXd>& base = m;
  EXPECT_EQ(ct::address_of(ct::from_eigen(base)), m.data());
  EXPECT_EQ(ct::from_eigen(Eigen::MatrixXd(0, 3)).shape(), (ct::Shape{0, 3}));
}

TEST(FromEigen, KeepsTheElementType) {
  EXPECT_EQ(ct::from_eigen(Eigen::Vector2f(1, 2)).dtype(), ct::f32);
  EXPECT_EQ(ct::from_eigen(Eigen::Array2i(1, 2)).dtype(), ct::i32);
  const std::complex<double> z(1, 2);
  EXPECT_EQ(ct::from_eigen(Eigen::Vector2cd(0, z))[1].item<std::complex<double>>(), z);
}

TEST(FromEigen, TakesOverATemporary) {
  Eigen::MatrixXd m = numbered(2, 2);
  const double* const memory = m.data();
  const ct::Array moved = ct::from_eigen(std::move(m));
  m = Eigen::MatrixXd::Zero(2, 2);
  const ct::Array evaluated = ct::from_eigen((numbered(1, 2) * 2).eval());
  expect_view(moved, memory, {2, 2}, {0, 1, 10, 11});
  EXPECT_EQ(evaluated.to_vector(), (Values{0, 2}));
}

TEST(FromEigen, IsWritableUnlessConst) {
  const ct::Arrays inputs{ct::array({{1.0, 2.0}, {3.0, 4.0}})};
  const ct::Executable negate = ct::compile(ct::trace([](const ct::Array& x) { return -x; }, inputs[0]));
  Eigen::MatrixXd m = numbered(3, 3);
  negate.run(inputs, ct::Arrays{ct::from_eigen(m.bottomLeftCorner(2, 2))});
  EXPECT_EQ(elements(m), (Values{0, 1, 2, -1, -2, 12, -3, -4, 22}));
  expect_error([&] { negate.run(inputs, ct::Arrays{ct::from_eigen(std::as_const(m).topLeftCorner(2, 2))}); },
               "not writable");
}

TEST(ToEigen, MapsAnyStridesAsEitherStorageOrder) {
  const ct::Array a = ct::array({{1.0, 2.0, 3.0}, {4.0, 5.0, 6.0}});
  for (const ct::Array& x : {a, ct::transpose(a), ct::flip(a), a[{ct::slice(), ct::slice(0, 3, 2)}]}) {
    const auto map = ct::to_eigen<Eigen::MatrixXd>(x);
    EXPECT_EQ(map.data(), ct::address_of(x));
    EXPECT_EQ(map.rows(), x.shape(0));
    EXPECT_EQ(elements(map), x.to_vector());
    EXPECT_EQ(elements(ct::to_eigen<RowMajor>(x)), x.to_vector());
    EXPECT_EQ(elements(Eigen::Ref<const Eigen::MatrixXd>(map)), x.to_vector());
    EXPECT_EQ(elements(ct::to_eigen<Eigen::RowVectorXd>(x[1])), x[1].to_vector());
    EXPECT_EQ(ct::from_eigen(map).strides(), x.strides());
  }
  EXPECT_EQ(ct::to_eigen<Eigen::Vector2d>(a[{ct::slice(), 1}]), Eigen::Vector2d(2, 5));
}

TEST(ToEigen, KeepsATemporaryAlive) {
  Values memory{1, 2};
  auto owner = std::make_shared<int>();
  const std::weak_ptr<int> watch = owner;
  {
    const auto map = ct::to_eigen<Eigen::VectorXd>(ct::view(ct::f64, memory.data(), {2}, {.owner = std::move(owner)}));
    EXPECT_FALSE(watch.expired());
  }
  EXPECT_TRUE(watch.expired());
}

TEST(ToEigen, SaysWhatDoesNotFit) {
  const ct::Array a = ct::zeros({2, 3});
  expect_error([&] { ct::to_eigen<Eigen::MatrixXf>(a); }, "to_eigen: cannot map f64[2,3] as f32[?,?]; astype converts");
  expect_error([&] { ct::to_eigen<Eigen::VectorXd>(a); }, "cannot map f64[2,3] as f64[?]: a vector has one axis");
  expect_error([&] { ct::to_eigen<Eigen::MatrixXd>(a[0]); }, "cannot map f64[3] as f64[?,?]: a matrix has two axes");
  expect_error([&] { ct::to_eigen<Eigen::Matrix3Xd>(a); }, "cannot map f64[2,3] as f64[3,?]");
  expect_error([&] { ct::to_eigen<Eigen::MatrixXd>(ct::broadcast_to(a[0], {2, 3})); }, "is broadcast; copy it first");
  expect_error([&] { ct::to_eigen<Eigen::MatrixXd>(ct::Array()); }, "");
  expect_error([&] { ct::trace([](const ct::Array& x) { return ct::to_eigen<Eigen::MatrixXd>(x)(0, 0); }, a); },
               "symbolic");
}

TEST(ToEigen, MapsASparseJacobian) {
  const auto linearize =
      ct::sparse_jacobian([](const ct::Array& x) { return x[ct::slice(1, 3)] * x[ct::slice(0, 2)]; });
  const ct::SparseMatrix jacobian = linearize(ct::array({2.0, 3.0, 5.0})).second;
  const auto map = ct::to_eigen(jacobian);
  EXPECT_EQ(map.valuePtr(), ct::address_of(jacobian.values()));
  EXPECT_EQ(elements(map.toDense()), (Values{3, 2, 0, 0, 5, 3}));
  EXPECT_EQ(ct::to_eigen(ct::SparseMatrix()).nonZeros(), 0);
  expect_error([&] { ct::to_eigen<float>(jacobian); }, "cannot map f64[4] as f32[4]");
  const ct::SparseMatrix batch = ct::with_leaves(jacobian, ct::Arrays{ct::zeros({5, 4})});
  expect_error([&] { ct::to_eigen(batch); }, "cannot map f64[5,4] as f64[4]");
}

}  // namespace
