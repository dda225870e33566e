// Moving bytes between ranks. Nothing else in the library calls MPI.
#pragma once

#include <cotan/distributed.h>

#include "distributed/site.h"

namespace cotan::distributed::detail {

/// A private duplicate of an MPI communicator, which counts what it sends.
class Link {
 public:
  Link(std::int64_t fortran_handle, const Site& site);
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link();

  int rank() const { return rank_; }
  int size() const { return size_; }
  std::int64_t bytes_sent() const { return bytes_sent_; }

  /// Sends `out` to rank `to` while it fills `in`, which has the same size, from rank `from`.
  void exchange(int to, std::span<const std::byte> out, int from, std::span<std::byte> in, const Site& site);
  /// Overwrites `bytes` with those of rank 0.
  void broadcast(std::span<std::byte> bytes, const Site& site);
  /// The text of each rank.
  std::vector<std::string> gather(const std::string& text, const Site& site);

  /// A rank that has left, after which no collective call could end.
  std::optional<int> departed;

 private:
  std::int64_t handle_ = 0;
  int rank_ = 0, size_ = 0;
  std::int64_t bytes_sent_ = 0;
};

/// Starts MPI, to end when the process exits, unless the program has started it. Returns whether this did.
bool start_mpi(const Site& site);
bool is_mpi_running();
std::int64_t world_handle();

struct Access {
  static Link& link(const Communicator& ranks) { return *ranks.link_; }
};

}  // namespace cotan::distributed::detail
