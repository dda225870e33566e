#include "block.h"

#include <algorithm>
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <span>
#include <stdexcept>
#include <vector>

#include "ptx.h"

namespace emulator {
namespace {

enum class State : std::uint8_t { running, at_barrier, at_shuffle, at_instruction, done };

struct Thread {
  boost::context::fiber own;
  boost::context::fiber scheduler;
  State state = State::running;
  unsigned value = 0;
  unsigned lane = 0;
  const char* instruction = nullptr;
  void** operands = nullptr;
};

thread_local Thread* current = nullptr;

void stop_at(State state) {
  Thread& thread = *current;
  thread.state = state;
  thread.scheduler = std::move(thread.scheduler).resume();
}

unsigned shuffle(unsigned value, unsigned lane) {
  current->value = value;
  current->lane = lane;
  stop_at(State::at_shuffle);
  return current->value;
}

void ptx(const char* text, void** operands) {
  if (!is_warp_wide(text)) return run_ptx(text, {&operands, 1});
  current->instruction = text;
  current->operands = operands;
  stop_at(State::at_instruction);
}

/// Completes what the whole wave waits at. False if that is a barrier, or its end.
bool complete(std::span<Thread> wave) {
  const State state = wave[0].state;
  if (std::ranges::any_of(wave,
                          [&](const Thread& t) { return t.state != state || t.instruction != wave[0].instruction; }))
    throw std::runtime_error("the threads of a wave wait at different places");
  if (state == State::at_barrier || state == State::done) return false;
  if (wave.size() != hooks().wave) throw std::runtime_error("a part of a wave runs an operation of a whole one");
  std::vector<unsigned> values;
  std::vector<void**> operands;
  for (const Thread& thread : wave) {
    values.push_back(thread.value);
    operands.push_back(thread.operands);
  }
  if (state == State::at_instruction) return run_ptx(wave[0].instruction, operands), true;
  for (Thread& thread : wave) thread.value = values[thread.lane];
  return true;
}

}  // namespace

EmulatorHooks& hooks() {
  thread_local EmulatorHooks all{.barrier = [] { stop_at(State::at_barrier); }, .shuffle = shuffle, .ptx = ptx};
  return all;
}

void run_block(unsigned threads, bool is_reversed, const std::function<void()>& kernel) {
  thread_local boost::context::pooled_fixedsize_stack stacks(256 << 10);
  std::vector<Thread> all(threads);
  for (Thread& thread : all) {
    thread.own = {std::allocator_arg, stacks, [&](boost::context::fiber&& scheduler) {
                    thread.scheduler = std::move(scheduler);
                    kernel();
                    thread.state = State::done;
                    return std::move(thread.scheduler);
                  }};
  }
  const unsigned size = hooks().wave;
  const unsigned waves = (threads + size - 1) / size;
  const auto in_order = [&](unsigned i, unsigned count) { return is_reversed ? count - 1 - i : i; };
  while (all[0].state != State::done) {
    for (unsigned w = 0; w < waves; ++w) {
      const unsigned first = in_order(w, waves) * size;
      const std::span<Thread> wave(&all[first], std::min(size, threads - first));
      do {
        for (unsigned i = 0; i < wave.size(); ++i) {
          hooks().thread = first + in_order(i, wave.size());
          current = &all[hooks().thread];
          current->own = std::move(current->own).resume();
        }
      } while (complete(wave));
    }
    if (std::ranges::any_of(all, [&](const Thread& thread) { return thread.state != all[0].state; }))
      throw std::runtime_error("some threads of a block end while others wait at a barrier");
  }
}

}  // namespace emulator
