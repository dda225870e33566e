#include "distributed/agreement.h"

namespace cotan::distributed {

using namespace detail;

namespace {

/// Its last owner tells the other ranks, which might otherwise wait for this one for ever.
std::shared_ptr<Link> open_link(std::int64_t handle, const Site& site) {
  const auto close = [](Link* link) {
    const std::unique_ptr<Link> owned(link);
    leave(*owned);
  };
  return {std::make_unique<Link>(handle, site).release(), close};
}

}  // namespace

Communicator Communicator::world(Where where) {
  const Site site{"Communicator::world", where};
  // Static, so that a rank also leaves when it calls exit(). It is made after MPI starts, and so dies before MPI ends.
  static const std::shared_ptr<Link> lasting = start_mpi(site) ? open_link(world_handle(), site) : nullptr;
  if (!is_mpi_running()) site.refuse("MPI has been finalised, and cannot start again");
  return Communicator(lasting ? lasting : open_link(world_handle(), site));
}

Communicator Communicator::from_handle(std::int64_t fortran_handle, Where where) {
  const Site site{"Communicator::from_handle", where};
  if (!is_mpi_running()) site.refuse("MPI is not running: call this between MPI_Init and MPI_Finalize");
  return Communicator(open_link(fortran_handle, site));
}

int Communicator::rank() const { return link_->rank(); }
int Communicator::size() const { return link_->size(); }
std::int64_t Communicator::bytes_sent() const { return link_->bytes_sent(); }

}  // namespace cotan::distributed
