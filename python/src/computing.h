// Leaving Python for as long as the library works.
#pragma once

#include <cotan/stop.h>
#include <nanobind/nanobind.h>

namespace cotan::python {

/// While this lives other Python threads run, and on the main thread Ctrl-C makes the library throw Stopped.
class Computing {
 public:
  Computing();
  Computing(const Computing&) = delete;
  Computing& operator=(const Computing&) = delete;
  ~Computing();

 private:
  StopScope stop_;
  PyThreadState* thread_;
};

/// Notes which thread is the main one, now and after each fork.
void watch_main_thread();

}  // namespace cotan::python
