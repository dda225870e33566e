// Python's own handler of SIGINT only leaves a note for the interpreter, which is not running. So ours goes in front of
// it, sets the flag that compiled loops poll, and passes the signal on.
#include "computing.h"

#include <pthread.h>
#include <unistd.h>

#include <chrono>
#include <csignal>

namespace cotan::python {
namespace {

namespace nb = nanobind;
using Clock = std::chrono::steady_clock;

/// `signal.signal` may replace our handler at any time. Asking is a system call, which costs as much as a small
/// program.
constexpr auto kBetweenChecks = std::chrono::microseconds(100);

std::atomic<bool> interrupted{false};
const std::atomic<bool> kNever{false};
std::atomic<void (*)(int)> pythons_handler{nullptr};
unsigned long main_thread = 0;

void on_interrupt(int number) {
  pythons_handler.load()(number);
  interrupted = true;
}

/// A handler of the user's own may return, and then expects the work to go on. So only the default stops it.
void stand_in_front() {
  struct sigaction action = {};
  sigaction(SIGINT, nullptr, &action);
  if (action.sa_handler == on_interrupt || action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) return;
  const nb::module_ signal = nb::module_::import_("_signal");
  if (!signal.attr("getsignal")(SIGINT).is(signal.attr("default_int_handler"))) return;
  // Any other is that of a library that has gone in front too, and may call ours.
  if (pythons_handler != nullptr && action.sa_handler != pythons_handler) return;
  if ((action.sa_flags & SA_SIGINFO) != 0) return;
  pythons_handler = std::exchange(action.sa_handler, on_interrupt);
  sigaction(SIGINT, &action, nullptr);
}

const std::atomic<bool>& flag_for_this_call() {
  if (PyThread_get_thread_ident() != main_thread) return kNever;
  static Clock::time_point last_check;
  if (const Clock::time_point now = Clock::now(); now - last_check > kBetweenChecks) {
    last_check = now;
    stand_in_front();
  }
  // Python has most likely raised this one already.
  if (interrupted && interrupted.exchange(false) && PyErr_CheckSignals() != 0) throw nb::python_error();
  return interrupted;
}

}  // namespace

Computing::Computing() : stop_(flag_for_this_call()), thread_(PyEval_SaveThread()) {}

Computing::~Computing() {
  try {
    PyEval_RestoreThread(thread_);
  } catch (...) {
    // Python is exiting, and ends a daemon thread by unwinding it, which from a destructor would abort the process.
    while (true) pause();
  }
}

void watch_main_thread() {
  main_thread = nb::cast<unsigned long>(nb::module_::import_("threading").attr("main_thread")().attr("ident"));
  pthread_atfork(nullptr, nullptr, [] { main_thread = PyThread_get_thread_ident(); });
}

}  // namespace cotan::python
