// Grouping columns so that one pass of a derivative finds the entries of a whole group.
#pragma once

#include "sparse/pattern.h"

namespace cotan::sparse {

constexpr Index kNoColour = -1;

struct Colouring {
  Indices of;  ///< By column. One without entries has kNoColour.
  Index count = 0;
};

/// No row has two columns of one colour.
Colouring colour_columns(const Pattern& pattern);

/// For a symmetric pattern. Among the columns of row i, and i itself, no colour up to that of i occurs twice, so each
/// entry can be read in the row of its higher colour. It takes time in the sum of the squares of the rows' lengths.
Colouring colour_stars(const Pattern& pattern);

}  // namespace cotan::sparse
