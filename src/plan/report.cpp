#include "plan/report.h"

#include <fmt/core.h>

#include <map>

#include "plan/footprint.h"

namespace cotan::plan {
namespace {

/// Empty for a unit that only arranges others.
std::string_view noun_of(const Unit& unit) {
  if (unit.role == Role::scan || unit.role == Role::repeat) return "loop";
  if (!unit.library.empty()) return "library product";
  if (unit.role != Role::statement) return unit.host_call ? "host call" : "";
  if (unit.statement.form == Form::map) return unit.statement.summed ? "reduction" : "map";
  return unit.statement.form == Form::contraction ? "contraction" : "scatter";
}

std::string summary_of(std::span<const Unit> units) {
  std::map<std::string_view, int> counts;
  for (const Unit& unit : units) for_units(unit, [&](const Unit& inner) { ++counts[noun_of(inner)]; });
  counts.erase("");
  std::string text;
  for (const auto& [noun, count] : counts) {
    text += fmt::format("{}{} {}{}", text.empty() ? "" : ", ", count, noun, count == 1 ? "" : "s");
  }
  return text.empty() ? "nothing" : text;
}

std::string servers_of(const Plan& plan, std::span<const Unit> units) {
  std::string library;
  for (const Unit& unit : units) {
    for_units(unit, [&](const Unit& inner) { library = inner.library.empty() ? library : inner.library; });
  }
  return library.empty() ? plan.server : library + " and " + plan.server;
}

/// A line for each kind of product that a library declined.
std::string fallbacks_of(const Plan& plan) {
  std::vector<std::string> lines;
  for (const Verdict& verdict : plan.verdicts) {
    const std::string line = fmt::format("fallback: {} serves {}; {} declined: {}\n", plan.server, verdict.product,
                                         verdict.library, verdict.objection);
    if (!verdict.objection.empty() && !contains(lines, line)) lines.push_back(line);
  }
  return listed(lines, "", std::identity());
}

/// The smallest box around the elements that the accesses could reach.
int64_t bytes_reached(const Buffer& buffer, const Touch& touch) {
  if (buffer.is_temporary() && buffer.storage != Storage::arena) return 0;
  if (touch.spans.size() != buffer.shape.size() || !buffer.window.empty() || buffer.bytes() == 0) return buffer.bytes();
  int64_t bytes = size_of(buffer.dtype);
  for (std::size_t d = 0; d < buffer.shape.size(); ++d) {
    if (buffer.storage == Storage::input && buffer.given_strides[d] == 0) continue;
    const auto inside = [&](int64_t index) { return std::clamp<int64_t>(index, 0, buffer.shape[d] - 1); };
    bytes *= inside(touch.spans[d].range.high) - inside(touch.spans[d].range.low) + 1;
  }
  return bytes;
}

int64_t bytes_of(const Module& module, Storage storage) {
  int64_t bytes = 0;
  for (const Buffer& buffer : module.buffers) bytes += buffer.storage == storage ? buffer.bytes() : 0;
  return bytes;
}

/// Buffers that take turns within a kernel share addresses, so each address counts once.
void note_live_bytes(const Plan& plan, std::vector<KernelReport>& reports) {
  std::map<BufferId, std::pair<std::size_t, std::size_t>> lives;
  const std::function<void(const Block&, std::size_t)> visit = [&](const Block& block, std::size_t k) {
    for (const Step& step : block) {
      for (const Expr load : loads_of(roots_of(step))) {
        if (plan.module->buffer_of(load).storage == Storage::arena)
          lives.try_emplace(load->buffer(), k, k).first->second.second = k;
      }
      visit(step.body, k);
      visit(step.last, k);
    }
  };
  std::vector<std::multimap<int64_t, int64_t>> spans(reports.size());
  for (std::size_t k = 0; k < reports.size(); ++k) visit(plan.kernels[k].steps, k);
  for (const auto& [id, life] : lives) {
    const Buffer& buffer = plan.module->buffers[id];
    for (std::size_t k = life.first; k <= life.second; ++k)
      spans[k].emplace(buffer.position, buffer.position + buffer.bytes());
  }
  for (std::size_t k = 0; k < reports.size(); ++k) {
    int64_t reached = 0;
    for (const auto& [from, to] : spans[k]) {
      reports[k].live_bytes += std::max<int64_t>(to - std::max(from, reached), 0);
      reached = std::max(reached, to);
    }
  }
}

}  // namespace

std::vector<KernelReport> report_kernels(const Plan& plan) {
  std::vector<KernelReport> reports;
  std::span<const Unit> rest = plan.tree;
  for (const std::size_t count : plan.units) {
    KernelReport& report = reports.emplace_back(KernelReport{rest.first(count)});
    rest = rest.subspan(count);
    report.summary = summary_of(report.units);
    std::vector<Touch> touches;
    for (const Unit& unit : report.units) std::ranges::move(footprint_of(unit), std::back_inserter(touches));
    for (const Touch& touch : by_buffer(std::move(touches))) {
      const int64_t bytes = bytes_reached(plan.module->buffers[touch.buffer], touch);
      report.bytes_read += touch.reads ? bytes : 0;
      report.bytes_written += touch.writes ? bytes : 0;
    }
  }
  note_live_bytes(plan, reports);
  return reports;
}

std::string to_string(const Plan& plan) {
  std::string text;
  int64_t moved = 0;
  int number = 0;
  for (const KernelReport& report : report_kernels(plan)) {
    text += fmt::format("kernel {}: {}; reads {} bytes, writes {}\n", number++, report.summary, report.bytes_read,
                        report.bytes_written);
    text += fmt::format("  served by {}\n", servers_of(plan, report.units));
    for (const Unit& unit : report.units) text += to_string(*plan.module, unit, "  ");
    moved += report.bytes_read + report.bytes_written;
  }
  const Workspace& workspace = plan.workspace;
  const int64_t inputs = bytes_of(*plan.module, Storage::input);
  const int64_t outputs = bytes_of(*plan.module, Storage::output);
  const int64_t constants = bytes_of(*plan.module, Storage::constant);
  text += fallbacks_of(plan);
  text += fmt::format("moved: {} bytes\n", moved);
  text += fmt::format("arena: {} bytes", workspace.bytes());
  if (plan.server == "cpu") {
    text += fmt::format(" ({} shared, and {} for each of {} thread{})", workspace.shared_bytes, workspace.scratch_bytes,
                        workspace.threads, workspace.threads == 1 ? "" : "s");
  }
  text += "\n";
  return text + fmt::format("peak memory: {} bytes (inputs {}, outputs {}, constants {}, arena {})\n",
                            inputs + outputs + constants + workspace.bytes(), inputs, outputs, constants,
                            workspace.bytes());
}

}  // namespace cotan::plan
