# The demo and the examples. They see Cotan through include/cotan alone.
find_package(CLI11 REQUIRED)

add_library(mixture mixture/adbench.cpp mixture/fit.cpp mixture/plot.cpp mixture/points.cpp mixture/table.cpp)
target_include_directories(mixture PUBLIC .)
target_link_libraries(mixture PUBLIC files)

add_executable(cotan-demo mixture/main.cpp)
target_link_libraries(cotan-demo PRIVATE mixture CLI11::CLI11)

add_executable(example-predator-prey predator_prey.cpp)
target_link_libraries(example-predator-prey PRIVATE cotan)

find_package(Eigen3 REQUIRED NO_MODULE)  # An imported target's headers are system headers.
add_executable(example-bundle-adjustment bundle_adjustment.cpp)
target_link_libraries(example-bundle-adjustment PRIVATE cotan Eigen3::Eigen)

add_executable(example-ising-chain ising_chain.cpp)
target_link_libraries(example-ising-chain PRIVATE cotan)
