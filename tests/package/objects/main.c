#include <stdio.h>

#include "power.h"
#include "product.h"

static _Alignas(64) char workspace[PRODUCT_WORKSPACE_BYTES + POWER_WORKSPACE_BYTES + 1];

int main(void) {
  const double a[2] = {1, 2}, b[2] = {3, 4}, x = 2;
  double value, da[2], db[2], slope;
  product(a, b, &value, da, db, workspace);
  printf("%g %g %g %g %g\n", value, da[0], da[1], db[0], db[1]);
  power(&x, &value, &slope, workspace);
  printf("%g %g\n", value, slope);
  return 0;
}
