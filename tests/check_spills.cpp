// Fails if the kernel of a headline case spills a register on an H100.
#include <iostream>

#include "headline/kernels.hpp"

int main() try {
  int failures = 0;
  for (const Case& c : headline_cases()) {
    const std::vector<KernelCode> kernels = compile_for_sm_90(with_syncless(c, c.make_inputs(c.small)).update);
    failures += kernels.size() == 1 && kernels[0].spilled_bytes == 0 ? 0 : 1;
    for (const KernelCode& kernel : kernels)
      std::cout << c.label << ": " << kernel.registers << " registers, " << kernel.spilled_bytes << " bytes spilled\n";
  }
  return failures;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
