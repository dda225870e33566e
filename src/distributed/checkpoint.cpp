// Checkpoints that rank 0 alone reads and writes, so that the ranks need no shared file system.
#include <cotan/creation.h>

#include <filesystem>

#include "distributed/agreement.h"
#include "distributed/contents.h"

namespace cotan::distributed {

using namespace detail;

namespace {

/// Any trouble but absence is an error, because starting afresh would overwrite the run's progress.
bool is_saved(const std::string& path, const Site& site) {
  std::error_code error;
  const bool exists = std::filesystem::exists(path, error);
  if (error) site.refuse("cannot look for {}: {}", path, error.message());
  return exists;
}

}  // namespace

void save_checkpoint(const Communicator& ranks, const std::string& path, const nn::TrainState& state,
                     std::map<std::string, std::string> metadata, Where where) {
  const Site site{"save_checkpoint", where};
  Link& link = Access::link(ranks);
  agree(link, site, [&] {
    return Facts{{"the names, types and shapes of the state", describe_layout(state, where)},
                 {"the number of steps taken", std::to_string(state.step(where))},
                 {"the values of the state", describe_values(state)}};
  });
  agree(link, site, [&] {
    if (link.rank() == 0) nn::save_checkpoint(path, state, std::move(metadata), where);
    return Facts{};
  });
}

nn::TrainState resume(const Communicator& ranks, const std::string& path, nn::TrainState fresh, Where where) {
  const Site site{"resume", where};
  Link& link = Access::link(ranks);
  bool found = false;
  agree(link, site, [&] {
    const Facts facts{{"the names, types and shapes of the state", describe_layout(fresh, where)}};
    found = link.rank() == 0 && is_saved(path, site);
    if (found) fresh = nn::load_checkpoint(path, fresh, where);
    return facts;
  });
  link.broadcast(std::as_writable_bytes(std::span(&found, 1)), site);
  if (!found) return fresh;

  const auto from_first_rank = [&](const Array& x) {
    std::vector<std::byte> bytes = bytes_of(x);
    link.broadcast(bytes, site);
    return bytes.empty() ? x : copy(view_of(bytes.data(), {x.dtype(), x.shape()}));
  };
  return tree_map(from_first_rank, std::move(fresh));
}

}  // namespace cotan::distributed
