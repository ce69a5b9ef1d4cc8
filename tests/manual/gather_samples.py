"""Joins the C++ samples of the manual into one program. usage: gather_samples.py OUTPUT PAGES...

A sample becomes the body of a function that sees the members of `Scene`. One that opens a namespace stays outside.
Whole programs are left to tests/adoption.
"""

import re
import sys
from pathlib import Path

includes, parts, calls = {'#include "scene.hpp"'}, [], []
for page in map(Path, sys.argv[2:]):
    text = page.read_text()
    for found in re.finditer(r"```cpp\n(.*?)```", text, re.DOTALL):
        if "int main()" in found[1]:
            continue
        includes.update(re.findall(r"^#include .*", found[1], re.MULTILINE))
        line = text.count("\n", 0, found.start(1)) + 1
        code = f'#line {line} "{page}"\n' + re.sub(r"^#include .*", "", found[1], flags=re.MULTILINE)
        if re.search(r"^namespace \w+ \{", code, re.MULTILINE):
            parts.append(code)
            continue
        name = f"Sample{len(calls)}"
        parts.append(f"struct {name} : Scene {{\nvoid run() {{\n{code}}}\n}};")
        calls.append(f'std::cout << "{page.name}:{line}\\n"; {name}().run();')

assert calls
output = Path(sys.argv[1])
output.parent.mkdir(exist_ok=True)
output.write_text("\n".join([*sorted(includes), *parts, "int main() {", *calls, "}\n"]))
