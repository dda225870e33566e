// What emulated source can ask of the emulator. It is compiled into both.
#pragma once

struct EmulatorHooks {
  unsigned block;
  unsigned thread;
  unsigned wave;
  void (*barrier)();
  /// The value that `lane` of this thread's wave passes.
  unsigned (*shuffle)(unsigned value, unsigned lane);
  /// One instruction of PTX, with the address of each operand.
  void (*ptx)(const char* text, void** operands);
};

constexpr unsigned kEmulatedSharedBytes = 256 << 10;
