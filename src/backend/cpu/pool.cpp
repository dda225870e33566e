// The pool of threads. Workers spin briefly after a loop, because another usually follows, and then sleep.
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "backend/cpu/runtime.h"
#include "base/float_mode.h"

namespace cotan::cpu {
namespace {

using std::int64_t;

constexpr std::chrono::microseconds kSpinTime{300};
/// More pieces than threads let a thread that was held up leave its share to the others.
constexpr int64_t kPiecesPerThread = 8;

/// Returns once `word` differs from `old`.
void await_change(const std::atomic<int>& word, int old) {
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  for (int spins = 1; word.load(std::memory_order_acquire) == old; ++spins) {
    if (spins % 256 == 0 && std::chrono::steady_clock::now() > deadline) word.wait(old, std::memory_order_acquire);
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
  }
}

class Pool {
 public:
  std::mutex in_use;

  void run(Task task, const void* closure, int64_t count, int64_t threads) {
    const int64_t helpers = hire(std::min(threads, count) - 1);
    if (helpers < 1) return task(closure, 0, count, 0);
    loop_ = {task, closure, count, std::min(count, (helpers + 1) * kPiecesPerThread), helpers + 1};
    for (int64_t i = 0; i <= helpers; ++i) seats_[i]->next_piece.store(first_piece(i), std::memory_order_relaxed);
    for (int64_t i = 1; i <= helpers; ++i) {
      seats_[i]->state.store(invited, std::memory_order_release);
      seats_[i]->state.notify_one();
    }
    work(0);
    for (int64_t i = 1; i <= helpers; ++i) {
      // A worker that has not woken yet is not waited for.
      int state = invited;
      if (!seats_[i]->state.compare_exchange_strong(state, idle)) await_change(seats_[i]->state, working);
    }
  }

 private:
  enum State : std::uint8_t { idle, invited, working };
  struct alignas(64) Seat {
    std::atomic<int> state = idle;
    std::atomic<int64_t> next_piece = 0;
  };
  struct Loop {
    Task task;
    const void* closure;
    int64_t count;
    int64_t pieces;
    int64_t threads;
  };

  /// Starts workers up to `wanted`, and returns how many of those there are. Its caller is generated code, through
  /// which no exception can pass.
  int64_t hire(int64_t wanted) noexcept {
    try {
      if (seats_.empty()) seats_.push_back(std::make_unique<Seat>());
      while (std::ssize(seats_) <= wanted) {
        auto seat = std::make_unique<Seat>();
        seats_.reserve(seats_.size() + 1);
        std::thread([this, &seat = *seat, number = std::ssize(seats_)] { serve(seat, number); }).detach();
        seats_.push_back(std::move(seat));
      }
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): fewer threads give the same result.
    }
    return std::min(wanted, std::ssize(seats_) - 1);
  }

  [[noreturn]] void serve(Seat& seat, int64_t number) {
    const DefaultFloatMode mode;
    for (;;) {
      await_change(seat.state, idle);
      if (int state = invited; !seat.state.compare_exchange_strong(state, working)) continue;
      work(number);
      seat.state.store(idle, std::memory_order_release);
      seat.state.notify_one();
    }
  }

  int64_t first_piece(int64_t thread) const { return loop_.pieces * thread / loop_.threads; }

  /// A thread starts on its own share, which is still in its cache from the last loop, and then helps the others.
  void work(int64_t thread) {
    for (int64_t i = 0; i < loop_.threads; ++i) {
      const int64_t owner = (thread + i) % loop_.threads;
      for (int64_t piece = 0; (piece = seats_[owner]->next_piece.fetch_add(1)) < first_piece(owner + 1);) {
        loop_.task(loop_.closure, loop_.count * piece / loop_.pieces, loop_.count * (piece + 1) / loop_.pieces, thread);
      }
    }
  }

  Loop loop_{};
  std::vector<std::unique_ptr<Seat>> seats_;  ///< The first is the caller's.
};

/// The pool is never destroyed, since its workers outlive `main`. A forked child has none of them, and starts afresh.
Pool& the_pool() {
  alignas(Pool) static std::byte storage[sizeof(Pool)];  // NOLINT(modernize-avoid-c-arrays)
  static Pool* const pool = [] {
    pthread_atfork(nullptr, nullptr, [] { std::construct_at(reinterpret_cast<Pool*>(storage)); });
    return std::construct_at(reinterpret_cast<Pool*>(storage));
  }();
  return *pool;
}

}  // namespace

void parallel_for(Task task, const void* closure, int64_t count, int64_t threads) {
  Pool& pool = the_pool();
  if (const std::unique_lock lock(pool.in_use, std::try_to_lock); lock) {
    pool.run(task, closure, count, threads);
  } else {
    task(closure, 0, count, 0);
  }
}

}  // namespace cotan::cpu
