// All of Cotan's public API.
#pragma once

#include <cotan/array.h>
#include <cotan/control.h>
#include <cotan/convolution.h>
#include <cotan/creation.h>
#include <cotan/custom.h>
#include <cotan/dtype.h>
#include <cotan/elementwise.h>
#include <cotan/error.h>
#include <cotan/fft.h>
#include <cotan/indexing.h>
#include <cotan/jit.h>
#include <cotan/linalg.h>
#include <cotan/manipulation.h>
#include <cotan/products.h>
#include <cotan/program.h>
#include <cotan/random.h>
#include <cotan/reduction.h>
#include <cotan/solve.h>
#include <cotan/sorting.h>
#include <cotan/sparse.h>
#include <cotan/special.h>
#include <cotan/stablehlo.h>
#include <cotan/transforms.h>
#include <cotan/tree.h>
