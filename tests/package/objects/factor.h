// A header that the generator depends on.
#pragma once

inline constexpr int kFactor = 1;
