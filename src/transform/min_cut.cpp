// Dinic's maximum flow, without recursion, since a path may be as long as the graph.
#include "transform/min_cut.h"

#include <algorithm>

#include "base/lists.h"

namespace cotan::ir {

void Network::add_edge(int from, int to, int64_t cost) {
  edges_from_[from].push_back(static_cast<int>(edges_.size()));
  edges_.push_back({to, cost});
  edges_from_[to].push_back(static_cast<int>(edges_.size()));
  edges_.push_back({from, 0});
}

std::vector<bool> Network::cut() {
  std::vector<int> distance = distances();
  for (; distance[kSink] >= 0; distance = distances()) fill_shortest_paths(distance);
  return mapped(distance, [](int steps) { return steps < 0; });
}

std::vector<int> Network::distances() const {
  std::vector<int> distance(edges_from_.size(), -1);
  distance[kSource] = 0;
  std::vector<int> queue{kSource};
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const int vertex = queue[next];
    for (const int e : edges_from_[vertex]) {
      if (edges_[e].room == 0 || distance[edges_[e].to] >= 0) continue;
      distance[edges_[e].to] = distance[vertex] + 1;
      queue.push_back(edges_[e].to);
    }
  }
  return distance;
}

void Network::fill_shortest_paths(const std::vector<int>& distance) {
  std::vector<std::size_t> tried(edges_from_.size());
  std::vector<int> path;
  for (;;) {
    const int vertex = path.empty() ? kSource : edges_[path.back()].to;
    if (vertex == kSink) {
      const auto narrowest = std::ranges::min_element(path, {}, [&](int e) { return edges_[e].room; });
      const int64_t flow = edges_[*narrowest].room;
      for (const int e : path) {
        edges_[e].room -= flow;
        edges_[e ^ 1].room += flow;
      }
      path.erase(narrowest, path.end());
    } else if (tried[vertex] < edges_from_[vertex].size()) {
      const int e = edges_from_[vertex][tried[vertex]];
      if (edges_[e].room > 0 && distance[edges_[e].to] == distance[vertex] + 1) {
        path.push_back(e);
      } else {
        ++tried[vertex];
      }
    } else if (path.empty()) {
      return;
    } else {
      ++tried[edges_[path.back() ^ 1].to];
      path.pop_back();
    }
  }
}

}  // namespace cotan::ir
