cmake_minimum_required(VERSION 3.25)
project(eigen_test LANGUAGES CXX)

find_package(cotan REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(GTest REQUIRED)

add_executable(eigen_test eigen_test.cpp)
target_link_libraries(eigen_test PRIVATE cotan::cotan Eigen3::Eigen GTest::gmock GTest::gtest_main)
