// Checking the line and the words of an error.
#pragma once

#include <gmock/gmock.h>

#include "support/arrays.h"

/// Expects an Error whose message is the line of this macro, then `start`, and possibly more.
#define EXPECT_REFUSED(statement, start)                                    \
  EXPECT_THAT(cotan::test::error_of([&] { static_cast<void>(statement); }), \
              testing::StartsWith(std::string(__FILE__) + ":" + std::to_string(__LINE__) + ": " + (start)))
