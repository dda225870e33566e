// cotan: runs, differentiates, times and translates StableHLO programs.
#include "command.h"

int main(int argc, char** argv) { return command::run_command(argc, argv); }
