// Devices for tests, and the programs that they are held to.
#pragma once

#include "backend/gpu/device.h"
#include "support/random_program.h"

namespace cotan::test {

/// The emulator, as a device. It is taken to pass its self-tests, unless `is_tested`.
std::shared_ptr<gpu::Device> emulated(const gpu::Description& description, bool is_tested = false);
/// One with the limits of a `target` such as "sm_90", and the features of its language.
gpu::Description description_of(const std::string& language, const std::string& target = {});
/// The same with limits so low that small programs cross them.
gpu::Description shrunk(gpu::Description description);

/// Empty if the device gives the interpreter's bits. Otherwise the first difference, the graph and the plan.
std::string difference_on(const std::shared_ptr<gpu::Device>& device, const RandomProgram& program,
                          const backend::Options& options = {}, plan::Choices* choices = nullptr);

/// Several as one, which costs a device's compiler less.
RandomProgram side_by_side(std::span<const RandomProgram> programs);
bool computes_in_f64(const RandomProgram& program);
/// The op cases and their gradients, some dozens to a program. Unless `has_f64`, those that need that are left out.
std::vector<RandomProgram> op_case_programs(DType real, bool has_f64 = true);
/// The states and all the gradients of "elman", "lstm", "gru" or "slstm".
RandomProgram recurrent_program(const std::string& name, int64_t batch, int64_t time, int64_t heads, int64_t size,
                                DType dtype = f32);
/// A scan of two rows whose cell does `steps` in turn: 'p' is a product with weights of its own, 'n' a layer norm, and
/// 'm' the subtraction of the largest element.
RandomProgram normed_recurrence(const std::string& steps, int64_t size, DType dtype);

/// COTAN_TEST_SAMPLES, or else `usual`.
int samples_or(int usual);

}  // namespace cotan::test
