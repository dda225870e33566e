// How ranks learn, before any of them waits for data, that all are well and about to do the same thing.
#pragma once

#include "distributed/link.h"

namespace cotan::distributed::detail {

/// Something that must be the same on every rank, such as {"the number of shards", "8"}.
struct Fact {
  std::string subject, value;
};
using Facts = std::vector<Fact>;

/// Runs `work`, which must not communicate, and returns only if on every rank it gave the same facts for the same op.
/// Otherwise every rank throws. Success costs a rank 8 bytes for each doubling of the number of ranks.
void agree(Link& link, const Site& site, const std::function<Facts()>& work);

/// A rank's last collective call. Any rank that is in `agree`, or comes to it, throws.
void leave(Link& link) noexcept;

}  // namespace cotan::distributed::detail
