// Moving vectors to and from memory, including those whose lanes lie apart.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "backend/cpu/writer.h"

namespace cotan::cpu {

/// Shuffles within such a part of a vector are the cheap ones, and a load can fill any part.
constexpr int kSegmentBytes = 16;

/// The address of one lane's first element.
using LaneAddress = std::function<std::string(int lane)>;

std::string write_address(Writer& writer, DType dtype, const std::string& base, const std::string& offset);
/// The instruction that adds an offset in bytes.
std::string at_byte(const std::string& base, const std::string& offset);
Register write_load(Writer& writer, DType dtype, int width, const std::string& address);
/// Lanes outside `mask` touch nothing and give zero.
Register write_masked_load(Writer& writer, DType dtype, const std::string& address, const Register& mask);
void write_store(Writer& writer, const Register& value, const std::string& address);

/// The most consecutive elements of each lane that one transposition moves.
int longest_run(const Writer& writer, DType dtype, int width);
/// Reads `run` consecutive elements for each lane, and returns a vector for each of them.
std::vector<Register> write_run_load(Writer& writer, DType dtype, int width, int run, const LaneAddress& address);
/// The reverse: each lane's elements of `columns` go to consecutive places.
void write_run_store(Writer& writer, std::span<const Register> columns, const LaneAddress& address);

/// The same for pairs with no gaps between them, such as complex numbers, which move as whole vectors.
std::vector<Register> write_pairs_load(Writer& writer, DType dtype, int width, const std::string& address);
void write_pairs_store(Writer& writer, std::span<const Register> columns, const std::string& address);

/// Whether `write_streaming_store` can take such columns.
bool can_stream(const Register& column);
/// Stores the columns interleaved, with no gaps, past the cache if the address is aligned for that.
void write_streaming_store(Writer& writer, std::span<const Register> columns, const std::string& address);

}  // namespace cotan::cpu
