// The program and the arrays that the command line names.
#pragma once

#include <cotan/program.h>

#include "options.h"

namespace command {

namespace ct = cotan;

/// A message should name the user's files, and no line of this program.
constexpr ct::Where kNowhere;

/// With its gradients, if those are asked for.
ct::Program load_program(const Options& options);
ct::CompileOptions compile_options(const Options& options);

/// Throws Error, naming the file and the member, unless they are exactly what the program takes.
ct::Arrays load_inputs(const ct::Program& program, const Options& options);
/// The same if any file is named. Otherwise seeded arrays, and a note on stderr.
ct::Arrays load_or_seed_inputs(const ct::Program& program, const Options& options);
/// Whatever the files hold, in order.
ct::Arrays load_arrays(const std::vector<std::string>& paths);

enum class Format : std::uint8_t { npy, npz, safetensors };
/// By the extension, in either case.
Format format_of(const std::string& path, Format otherwise);
/// A .npy takes the first alone.
void save(const ct::Arrays& results, const std::string& path, Format format);

/// "1 result", "2 results"
std::string counted(std::size_t count, std::string_view noun);

}  // namespace command
