# A C program with one object from StableHLO and one from a generator. It stands alone, or follows a project that has
# already made Cotan available.
cmake_minimum_required(VERSION 3.25)
project(objects LANGUAGES C CXX)

if(NOT TARGET cotan::cotan)
  find_package(cotan REQUIRED)
endif()

cotan_add_object(product STABLEHLO product.mlir GRAD 0 1)
cotan_add_object(power-object GENERATOR power.cpp NAME power GRAD 0 DEPENDS exponent.txt)

add_executable(objects main.c)
target_link_libraries(objects PRIVATE product power-object)
