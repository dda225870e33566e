// From the loop tree to the loop IR, for a GPU: the host's steps, and inside each launch those of one thread.
#include <fmt/core.h>

#include "plan/device/crew.h"
#include "plan/footprint.h"

namespace cotan::plan {
namespace {

Block launch_statement(Site& site, const Nest& nest) {
  if (nest.form == Form::contraction) return launch_product(site, nest);
  if (nest.form == Form::scatter) return launch_scatter(site, nest);
  return nest.summed ? launch_reduction(site, nest) : launch_map(site, nest);
}

Block share_statement(Site& site, const Crew& crew, const Nest& nest) {
  if (nest.form == Form::contraction) return share_product(site, crew, nest);
  if (nest.form == Form::scatter) return share_scatter(site, crew, nest);
  return nest.summed ? share_reduction(site, crew, nest) : share_map(site, crew, nest);
}

using BindTree = std::function<Block(Tree&, const Tiles&)>;

Block bind_arms(std::span<Unit> arms, const Tiles& tiles, const BindTree& inner) {
  Block taken = inner(arms[0].body, tiles);
  if (arms.size() == 1) return taken;
  return just({.action = Action::branch,
               .condition = with_offsets(arms[0].condition),
               .body = std::move(taken),
               .last = bind_arms(arms.subspan(1), tiles, inner)});
}

/// A loop or a branch, on the host or the device.
Block bind_control(Module& module, Unit& unit, Tiles tiles, const BindTree& inner) {
  if (unit.role == Role::branch) return bind_arms(unit.body, tiles, inner);
  if (unit.role == Role::repeat)
    return just({.action = Action::repeat, .condition = with_offsets(unit.condition), .body = inner(unit.body, tiles)});
  return count_to(module, extent_of(unit.axis), [&](Expr step) {
    tiles[unit.axis] = {step, 1};
    return inner(unit.body, tiles);
  });
}

/// The units of a launch, run by one block or one thread, with a barrier after each.
class Inside {
 public:
  Inside(Site& site, const Crew& crew) : site_(site), crew_(crew) {}

  Block bind(Tree& tree, const Tiles& tiles) {
    Block steps = bind_tree(tree, tiles);
    return before_.empty() ? steps : joined(before_, crew_.barrier(), steps);
  }

 private:
  Block bind_tree(Tree& tree, const Tiles& tiles) {
    Block block;
    for (Unit& unit : tree) {
      if (unit.role == Role::call) continue;
      if (unit.role == Role::statement) {
        const Nest nest = plain_nest(site_.planner, unit.statement, tiles);
        append(block, unit.weights ? share_held_product(site_, crew_, nest, *unit.weights, before_)
                                   : share_statement(site_, crew_, nest));
      } else {
        // No thread may change a condition before all have read it.
        append(block, bind_control(site_.module(), unit, tiles, [&](Tree& body, const Tiles& inner) {
                 return joined(unit.role == Role::scan ? Block() : crew_.barrier(), bind_tree(body, inner));
               }));
      }
      append(block, crew_.barrier());
    }
    return block;
  }

  Site& site_;
  const Crew& crew_;
  Block before_;
};

Block launch_fused(Site& site, Unit& unit, Tiles tiles) {
  Module& module = site.module();
  const Launch& launch = unit.launch;
  site.kinds.insert(KernelKind::fused);
  for (const Touch& touch : footprint_of(unit)) {
    if (module.buffers[touch.buffer].storage == Storage::scratch) site.place_in_shared(touch.buffer);
  }
  Exprs numbers = launch.axes;
  if (launch.tile > 1) numbers.back() = module.variable(extent_of(numbers.back()) / launch.tile);
  const int64_t parts = point_count(numbers);
  const bool is_serial = launch.threads == 1;
  const Crew all = is_serial ? Crew::of_threads(site, parts) : Crew::of_blocks(site, parts, launch.threads);
  const Crew crew{module.index(0), 1, is_serial ? module.index(0) : all.thread, launch.threads};
  const auto run_part = [&](Expr part) {
    Rewriter at = at_point(numbers, part);
    return with_names(mapped(numbers, std::ref(at)), [&](const Exprs& index) {
      for (std::size_t d = 0; d < index.size(); ++d) {
        const int64_t tile = d + 1 == index.size() ? launch.tile : 1;
        tiles[launch.axes[d]] = {index[d] * tile, tile};
      }
      return Inside(site, crew).bind(unit.body, tiles);
    });
  };
  return all.launch(is_serial ? all.share(parts, run_part) : all.share_among_blocks(parts, run_part));
}

class Host {
 public:
  Host(const Planner& planner, const Tree& tree, KernelKinds& kinds) : planner_(planner), kinds_(kinds) {
    for (const Unit& unit : tree) {
      for_statements(unit, [&](const Statement& statement) {
        for (const Expr target : statement.targets()) written_.insert(target->buffer());
      });
    }
  }

  Block bind(Unit& unit, const Tiles& tiles) {
    if (unit.role == Role::call) return bind_call(unit);
    if (unit.role != Role::launch) {
      return bind_control(planner_.module, unit, tiles, [&](Tree& body, const Tiles& inner) {
        Block block;
        for (Unit& next : body) append(block, bind(next, inner));
        return block;
      });
    }
    Site site{planner_, kinds_};
    Block block = unit.is_single_launch() ? launch_statement(site, plain_nest(planner_, unit.body[0].statement, tiles))
                                          : launch_fused(site, unit, tiles);
    const auto counted = [](Expr counter, const char* noun) {
      return fmt::format("{} {}{}", extent_of(counter), noun, extent_of(counter) == 1 ? "" : "s");
    };
    site.notes.insert(site.notes.begin(),
                      counted(block[0].variable, "block") + " of " + counted(block[0].thread, "thread"));
    unit.note = listed(site.notes, "; ", std::identity());
    return block;
  }

 private:
  /// Printing reads all of its operands on the host. A library reads there only the starts of its matrices, if they
  /// move.
  Block bind_call(const Unit& call) const {
    const bool has_starts = written_.contains(call.operands[0]->buffer());
    return just({.action = Action::call,
                 .places = mapped(call.operands, anywhere_in),
                 .host_call = *call.host_call,
                 .fetched = call.library.empty() ? call.operands.size()
                            : has_starts         ? 1
                                                 : 0});
  }

  const Planner& planner_;
  KernelKinds& kinds_;
  std::unordered_set<BufferId> written_;
};

}  // namespace

std::vector<Kernel> bind_launches(const Planner& planner, Tree& tree, KernelKinds& kinds) {
  Host host(planner, tree, kinds);
  std::vector<Kernel> kernels;
  for (Unit& unit : tree) kernels.push_back({host.bind(unit, {})});
  return kernels;
}

}  // namespace cotan::plan
