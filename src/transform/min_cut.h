// The cheapest way to separate two vertices of a directed graph.
#pragma once

#include <cstdint>
#include <vector>

namespace cotan::ir {

class Network {
 public:
  static constexpr int kSource = 0;
  static constexpr int kSink = 1;
  /// The cost of an edge that must not be cut.
  static constexpr int64_t kInfinite = INT64_MAX / 2;

  explicit Network(int vertices) : edges_from_(vertices) {}

  void add_edge(int from, int to, int64_t cost);
  /// By vertex, whether it is on the sink's side of a minimum cut. Of equal cuts, the one nearest the source.
  std::vector<bool> cut();

 private:
  /// Edges come in pairs, so that edge ^ 1 runs the other way.
  struct Edge {
    int to;
    int64_t room;
  };

  /// How many edges with room lie between the source and each vertex; -1 if it cannot be reached.
  std::vector<int> distances() const;
  void fill_shortest_paths(const std::vector<int>& distance);

  std::vector<Edge> edges_;
  std::vector<std::vector<int>> edges_from_;
};

}  // namespace cotan::ir
