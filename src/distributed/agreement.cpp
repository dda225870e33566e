#include "distributed/agreement.h"

#include <algorithm>

#include "distributed/contents.h"

namespace cotan::distributed::detail {
namespace {

// A rank's report is one of these marks, and then its facts or its error.
constexpr char kReady = 'R';
constexpr char kFailed = 'F';
constexpr char kLeaving = 'L';

/// Each subject and value ends with a zero.
std::string report_of(const Facts& facts) {
  std::string report(1, kReady);
  for (const Fact& fact : facts) report.append(fact.subject).append(1, '\0').append(fact.value).append(1, '\0');
  return report;
}

Facts facts_in(std::string_view report) {
  report.remove_prefix(1);
  const auto next = [&] {
    const std::string field(report.substr(0, report.find('\0')));
    report.remove_prefix(std::min(field.size() + 1, report.size()));
    return field;
  };
  Facts facts;
  while (!report.empty()) facts.push_back({next(), next()});
  return facts;
}

/// Each round doubles the run of ranks that a rank has heard from, so any number of them reach one verdict.
bool is_unanimous(Link& link, const std::string& report, const Site& site) {
  constexpr std::uint64_t kDiscord = 0;
  std::uint64_t own = hash_of(report) | 1U;
  for (int distance = 1; distance < link.size(); distance *= 2) {
    std::uint64_t heard = kDiscord;
    link.exchange((link.rank() + distance) % link.size(), std::as_bytes(std::span(&own, 1)),
                  (link.rank() + link.size() - distance) % link.size(), std::as_writable_bytes(std::span(&heard, 1)),
                  site);
    if (heard != own) own = kDiscord;
  }
  return own != kDiscord;
}

std::optional<int> first_marked(const std::vector<std::string>& reports, char mark) {
  const auto found = std::ranges::find(reports, mark, [](const std::string& report) { return report.front(); });
  return found == reports.end() ? none : std::optional<int>(found - reports.begin());
}

void require_all_present(const Link& link, const Site& site) {
  if (link.departed) site.refuse("rank {} has left: it has exited, or dropped its communicator", *link.departed);
}

/// Every rank sees the same reports, and so names the same cause.
[[noreturn]] void explain(const std::vector<std::string>& reports, const Site& site) {
  if (const auto rank = first_marked(reports, kFailed)) {
    site.refuse("rank {} failed: {}", *rank, reports[*rank].substr(1));
  }
  const auto other = std::ranges::find_if(reports, [&](const std::string& report) { return report != reports[0]; });
  const Facts ours = facts_in(reports[0]), theirs = facts_in(*other);
  const auto [a, b] = std::ranges::mismatch(ours, theirs, {}, &Fact::value, &Fact::value);
  const auto rank = other - reports.begin();
  if (a == ours.end() || b == theirs.end()) site.refuse("ranks 0 and {} are not making the same call", rank);
  site.refuse("the ranks disagree on {}: rank 0 has {}, but rank {} has {}", a->subject, a->value, rank, b->value);
}

}  // namespace

void agree(Link& link, const Site& site, const std::function<Facts()>& work) {
  if (!is_mpi_running()) site.refuse("MPI has been finalised");
  require_all_present(link, site);
  std::string report;
  std::exception_ptr failure;
  try {
    Facts facts = work();
    facts.insert(facts.begin(), {"the function to call", std::string(site.op)});
    report = report_of(facts);
  } catch (const Error& error) {
    report = kFailed + std::string(error.what());
    failure = std::current_exception();
  } catch (const std::exception& error) {
    report = kFailed + std::string(error.what());
  } catch (...) {
    report = kFailed + std::string("it threw something that is no std::exception");
  }

  if (is_unanimous(link, report, site)) {
    if (report.front() == kReady) return;
    // A mistake that every rank makes reads as it would without MPI.
    if (failure) std::rethrow_exception(failure);
    site.refuse("every rank failed: {}", report.substr(1));
  }
  const std::vector<std::string> reports = link.gather(report, site);
  link.departed = first_marked(reports, kLeaving);
  require_all_present(link, site);
  explain(reports, site);
}

void leave(Link& link) noexcept {
  if (link.departed || !is_mpi_running()) return;
  try {
    const Site site{"Communicator", Where::current()};
    const std::string report(1, kLeaving);
    if (!is_unanimous(link, report, site)) link.gather(report, site);
  } catch (...) {
    return;  // MPI itself has failed, so there is no way left to tell anyone.
  }
}

}  // namespace cotan::distributed::detail
