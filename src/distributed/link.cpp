#include "distributed/link.h"

#include <mpi.h>

#include <array>
#include <cstdlib>

namespace cotan::distributed::detail {
namespace {

/// MPI counts in ints, so more than this travels in pieces.
constexpr std::size_t kLongestMessage = std::size_t{1} << 30;

MPI_Comm communicator_of(std::int64_t handle) { return MPI_Comm_f2c(static_cast<MPI_Fint>(handle)); }

int piece_at(std::size_t start, std::size_t size) { return static_cast<int>(std::min(kLongestMessage, size - start)); }

void check(int code, const Site& site) {
  if (code == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  site.refuse("MPI failed: {}", std::string_view(text.data(), length));
}

bool has_ended() {
  int ended = 0;
  MPI_Finalized(&ended);
  return ended != 0;
}

}  // namespace

bool is_mpi_running() {
  int started = 0;
  MPI_Initialized(&started);
  return started != 0 && !has_ended();
}

bool start_mpi(const Site& site) {
  if (is_mpi_running() || has_ended()) return false;
  int provided = 0;
  check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided), site);
  std::atexit([] {
    if (!has_ended()) MPI_Finalize();
  });
  return true;
}

std::int64_t world_handle() { return MPI_Comm_c2f(MPI_COMM_WORLD); }

Link::Link(std::int64_t fortran_handle, const Site& site) {
  // Checked here, because MPI would abort.
  MPI_Comm given = communicator_of(fortran_handle);
  if (given == MPI_COMM_NULL || given == MPI_Comm{}) site.refuse("{} is the handle of no communicator", fortran_handle);
  int joins_groups = 0;
  check(MPI_Comm_test_inter(given, &joins_groups), site);
  if (joins_groups != 0) site.refuse("takes one group of ranks, not an intercommunicator");

  MPI_Comm own = MPI_COMM_NULL;
  check(MPI_Comm_dup(given, &own), site);
  check(MPI_Comm_set_errhandler(own, MPI_ERRORS_RETURN), site);
  check(MPI_Comm_rank(own, &rank_), site);
  check(MPI_Comm_size(own, &size_), site);
  handle_ = MPI_Comm_c2f(own);
}

Link::~Link() {
  if (!is_mpi_running()) return;
  MPI_Comm own = communicator_of(handle_);
  MPI_Comm_free(&own);
}

void Link::exchange(int to, std::span<const std::byte> out, int from, std::span<std::byte> in, const Site& site) {
  for (std::size_t start = 0; start < out.size(); start += kLongestMessage) {
    const int count = piece_at(start, out.size());
    check(MPI_Sendrecv(&out[start], count, MPI_BYTE, to, 0, &in[start], count, MPI_BYTE, from, 0,
                       communicator_of(handle_), MPI_STATUS_IGNORE),
          site);
  }
  bytes_sent_ += std::ssize(out);
}

void Link::broadcast(std::span<std::byte> bytes, const Site& site) {
  for (std::size_t start = 0; start < bytes.size(); start += kLongestMessage) {
    check(MPI_Bcast(&bytes[start], piece_at(start, bytes.size()), MPI_BYTE, 0, communicator_of(handle_)), site);
  }
  if (rank_ == 0) bytes_sent_ += std::ssize(bytes) * (size_ - 1);
}

std::vector<std::string> Link::gather(const std::string& text, const Site& site) {
  const int length = static_cast<int>(text.size());
  std::vector<int> lengths(size_), starts{0};
  check(MPI_Allgather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, communicator_of(handle_)), site);
  for (const int each : lengths) starts.push_back(starts.back() + each);
  std::string all(starts.back(), '\0');
  check(MPI_Allgatherv(text.data(), length, MPI_CHAR, all.data(), lengths.data(), starts.data(), MPI_CHAR,
                       communicator_of(handle_)),
        site);
  bytes_sent_ += static_cast<std::int64_t>(sizeof(length) + length) * (size_ - 1);

  std::vector<std::string> texts;
  for (int i = 0; i < size_; ++i) texts.push_back(all.substr(starts[i], lengths[i]));
  return texts;
}

}  // namespace cotan::distributed::detail
